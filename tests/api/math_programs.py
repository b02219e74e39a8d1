"""Calls of composed math and array functions: see `recorded_programs`."""

import collections
import functools
import operator

import numpy as np

from tests.api.recorded_programs import or_refusal

TOLERANCES = 1e-5, 1e-6

ROWS = np.float32([[0.5, 1.5, 2.5], [0.25, 0.25, 4], [1, 2, 3], [3, 5, 7]])
SHARES = np.float32([0.1, 0.5, 0.9])
IDS, SORTED_IDS = np.int32([2, 0, -1, 2]), np.int32([0, 0, 2, 2])
COUNTED = np.int32([[1, 1, 4], [0, 4, 2]])
IMAGE = np.arange(16, dtype=np.float32).reshape(1, 4, 4, 1)
COMPLEX = np.complex64([1 + 2j, -3 - 0.5j])
BESSEL = ["i0", "i1", "i0e", "i1e", "j0", "j1", "k0", "k1", "k0e", "k1e", "y0", "y1"]


def call(name, *inputs, **options):
    """Arrays among `inputs` become a trace's arguments."""
    return name, inputs, options


CALLS = [
    *(call(f"math.{name}", x) for name in ("real", "imag", "angle") for x in (COMPLEX, SHARES - 1)),
    *(call(f"math.{name}", SHARES) for name in ("lgamma", "digamma", "erfinv", "erfcinv", "ndtri")),
    *(call(f"math.special.bessel_{kind}", SHARES) for kind in BESSEL),
    *(call(f"math.{name}", SHARES + 1, SHARES) for name in ("igamma", "igammac", "zeta")),
    *(call(f"math.segment_{k}", ROWS, SORTED_IDS) for k in ("sum", "mean", "prod", "max", "min")),
    *(
        call(f"math.unsorted_segment_{kind}", ROWS, IDS, 3)
        for kind in ("mean", "sqrt_n", "prod", "max", "min")
    ),
    call("complex", SHARES, SHARES),
    call("complex", IDS, IDS),
    call("math.polygamma", 2.0, SHARES),
    call("math.betainc", 2.0, 3.0, SHARES),
    call("math.nextafter", SHARES, 2.0),
    call("math.lbeta", ROWS),
    call("math.cumulative_logsumexp", ROWS, 1, reverse=True),
    call("dynamic_partition", ROWS, SORTED_IDS, 3),
    call("dynamic_stitch", [[0, 2], [1]], [[5, 6], [7]]),
    call("searchsorted", ROWS, ROWS[::-1], "right"),
    call("searchsorted", SHARES, SHARES[:0], out_type="int64"),
    call("searchsorted", SHARES, SHARES, "middle"),
    call("math.bincount", COUNTED),
    call("math.bincount", COUNTED[:0], minlength=2),
    call("math.bincount", COUNTED, ROWS[:2], minlength=7),
    call("math.bincount", COUNTED, ROWS[:2], axis=-1),
    call("math.bincount", COUNTED, maxlength=3, dtype="float32", axis=-1, binary_output=True),
    call("math.bincount", IDS),
    call("math.bincount", COUNTED, minlength=5, maxlength=2),
    call("math.special.bessel_k0", -SHARES),
    call("math.special.bessel_y0", -SHARES),
    call("math.betainc", np.inf, 1.0, SHARES),
    call("histogram_fixed_width_bins", ROWS, [5.0, 1.0], 4),
    call("math.confusion_matrix", SORTED_IDS, IDS + 1),
    call("math.confusion_matrix", SORTED_IDS, IDS + 1, 5, ROWS[:, 0], "float32"),
    call("math.confusion_matrix", SORTED_IDS, IDS),
    call("math.confusion_matrix", SORTED_IDS, SORTED_IDS, 2),
    call("histogram_fixed_width", ROWS, [1.0, 5.0], 4),
    call("histogram_fixed_width_bins", ROWS, [1.0, 5.0], 4),
    call("nn.in_top_k", SORTED_IDS, ROWS, 2),
    call("unique_with_counts", IDS),
    call("compat.v1.setdiff1d", IDS, SORTED_IDS),
    call("unravel_index", SORTED_IDS, [2, 2]),
    call("math.is_non_decreasing", SORTED_IDS),
    call("math.is_strictly_increasing", SORTED_IDS),
    call("math.is_strictly_increasing", IMAGE),
    call("bitcast", SHARES, "int16"),
    call("space_to_batch", IMAGE, [2, 3], [[0, 0], [1, 1]]),
    call("batch_to_space", IMAGE.reshape(4, 2, 2, 1), 2, [[0, 1], [0, 0]]),
    call("required_space_to_batch_paddings", [5, 6], [2, 4], [[1, 1], [0, 2]]),
    call("guarantee_const", SHARES),
    call("compat.v1.bincount", COUNTED, None, 6),
    call("compat.v1.confusion_matrix", SORTED_IDS, SORTED_IDS, 3, "float32", None, ROWS[:, 0]),
    call("compat.v1.nn.in_top_k", ROWS, SORTED_IDS, 2),
    call("compat.v1.space_to_batch", IMAGE, [[0, 0], [1, 1]], 2),
    call("compat.v1.batch_to_space", IMAGE.reshape(4, 2, 2, 1), [[0, 1], [0, 0]], 2),
]


def run(path, inputs, options, tf, wrap):
    function = operator.attrgetter(path)(tf)

    def program(*tensors):
        given = iter(tensors)
        return function(
            *[next(given) if isinstance(x, np.ndarray) else x for x in inputs], **options
        )

    tensors = [tf.constant(x) for x in inputs if isinstance(x, np.ndarray)]
    return or_refusal(tf, lambda: wrap(program)(*tensors))


def numbered(calls):
    """Each function's calls are counted apart, so that a new call renames no other's."""
    counts = collections.Counter()
    for path, *rest in calls:
        counts[path] += 1
        yield f"{path} {counts[path]}", functools.partial(run, path, *rest)


PROGRAMS = dict(numbered(CALLS))
