import numpy as np
import pytest

from plait._src.fold.utilities import EdibleIterator, epochs, parse_spec


def test_fed_bytes_keep_their_trailing_zeros():
    assert np.asarray(EdibleIterator([b"a\0", b"\0\0"])).tolist() == [b"a\0", b"\0\0"]


def test_an_iterator_that_failed_never_feeds_its_remainder():
    fed = EdibleIterator(map(int, ["1", "x", "3"]))
    for _ in range(2):
        with pytest.raises(ValueError, match="'x'"):
            np.asarray(fed)


def test_later_epochs_are_whole_even_if_the_first_was_left_early():
    passes = epochs(iter(range(4)), 2, shuffle=False)
    next(iter(next(passes)))
    assert list(next(passes)) == [0, 1, 2, 3]


def test_spec_values():
    spec = " a = 1e-3, b='x,y=]', c=[ p , 'q,]', -2, ], d=[], e=(1, 2), f=/some/path, g=None,"
    assert parse_spec(spec) == {
        "a": 1e-3,
        "b": "x,y=]",
        "c": ["p", "q,]", -2],
        "d": [],
        "e": (1, 2),
        "f": "/some/path",
        "g": None,
    }


@pytest.mark.parametrize(
    "spec", ["a=[[1]]", "a=[1", "a=[1,,2]", "a=1,,b=2", "=1", "a= ,b=1", "a=b=1"]
)
def test_malformed_specs(spec):
    with pytest.raises(ValueError, match="in the spec"):
        parse_spec(spec)
