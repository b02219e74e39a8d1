"""Awkward applications of every op, derived from the samples in its record."""

import dataclasses
import keyword
import warnings

import ml_dtypes
import numpy as np

from plait._src.api.raw_ops import raw_op
from plait._src.core.node import flatten, map_arguments
from plait._src.core.registry import OPS
from tests.ops.harness import family_names, load_family
from tests.ops.running import arrays_of

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
DTYPES = ["bool", *INTEGERS, "bfloat16", "float16", "float32", "float64", "complex64", "complex128"]
DATA = ("T", "SrcT", "Tparams", "U")
"""The type variables of values. The others are those of axes, indices and sizes."""


@dataclasses.dataclass
class Case:
    """Plain data, so that it can be sent to a Python that has TensorFlow."""

    op: str
    label: str
    inputs: dict
    """Arrays or lists of them, by their names in `tf.raw_ops`."""
    attributes: dict
    constants: list
    """The inputs that stay constants in a trace."""
    is_pure: bool
    tolerance: float | None

    def __str__(self):
        def shown(x):
            return f"{x.dtype}{list(x.shape)}{x.ravel()[:12].tolist()}"

        inputs = dict(zip(self.inputs, map_arguments(shown, self.inputs.values()), strict=True))
        return f"{self.op} [{self.label}] {inputs} {self.attributes}"


def public_records():
    records = [(family, record) for family in family_names() for record in load_family(family)]
    return [(f, r) for f, r in records if (r.samples or r.bad) and not OPS[r.op].internal]


def cases_of(record):
    """Each application once, in a fixed order. A label is unique within its op."""
    op, seen = OPS[record.op], set()
    declared = [port.name for port in op.signature.inputs] + list(op.signature.attributes)
    declared = [name for name in declared if not keyword.iskeyword(name)]
    spelled = dict(zip(declared, raw_op(op.name).__signature__.parameters, strict=False))
    for number, sample in enumerate([*record.samples, *record.bad]):
        settings, arrays = record.for_sample(sample), arrays_of(op, sample)
        variations = [("as given", arrays)]
        if number < len(record.samples):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                variations += _variations(op, arrays, settings.constants, every_dtype=number == 0)
        attributes = {spelled.get(key, key): value for key, value in sample.attributes.items()}
        for label, inputs in variations:
            contents = [(x.dtype.name, x.shape, x.tolist()) for x in flatten(inputs)]
            if (identity := repr((contents, attributes))) in seen:
                continue
            seen.add(identity)
            yield Case(
                op.name,
                f"{sample.key(op.name)[-10:-4]}: {label}",
                {spelled[p.name]: x for p, x in zip(op.signature.inputs, inputs, strict=True)},
                attributes,
                [spelled[name] for name in settings.constants],
                op.is_pure,
                settings.tolerance,
            )


def _variations(op, arrays, constants, every_dtype):
    ports = op.signature.inputs
    data = [
        place
        for place, (port, argument) in enumerate(zip(ports, arrays, strict=True))
        if port.name not in constants
        and all(x.dtype != object for x in flatten([argument]))
        and (port.variable in DATA or all(x.dtype.kind not in "iu" for x in flatten([argument])))
    ]
    typed = [place for place in range(len(ports)) if ports[place].variable in DATA]
    yield "awkward", _changed(arrays, data, _awkward)
    for dtype in DTYPES if every_dtype and typed else ():
        cast = _changed(arrays, typed, lambda x, _, dtype=dtype: _cast(x, dtype))
        yield dtype, cast
        yield f"awkward {dtype}", _changed(cast, data, _awkward)
    yield from _other_shapes(ports, arrays, constants)
    for place, argument in enumerate(arrays):
        if place not in data and all(x.dtype.kind == "i" for x in flatten([argument])):
            yield from _other_indices(ports, arrays, place)


def _other_shapes(ports, arrays, constants):
    open_places = [place for place, port in enumerate(ports) if port.name not in constants]
    sizes = [size for x in flatten([arrays[place] for place in open_places]) for size in x.shape]
    # Axes that must agree have the same size, so they shrink together.
    for size in dict.fromkeys(sizes):
        for new in range(min(size, 2)):

            def shrunk(x, _, size=size, new=new):
                return x[(*(slice(new if n == size else n) for n in x.shape), ...)]

            yield f"{size} to {new}", _changed(arrays, open_places, shrunk)
    for place, port in enumerate(ports):
        yield f"higher {port.name}", _changed(arrays, [place], lambda x, _: x[None])
        yield f"lower {port.name}", _changed(arrays, [place], _first_row)


def _other_indices(ports, arrays, place):
    name, variable = ports[place].name, ports[place].variable
    alike = [other for other, port in enumerate(ports) if port.variable == variable]
    if variable:
        yield f"int64 {name}", _changed(arrays, alike, lambda x, _: x.astype(np.int64))
    yield f"negative {name}", _changed(arrays, [place], lambda x, _: np.asarray(-1 - x))
    yield f"zero {name}", _changed(arrays, [place], lambda x, _: np.zeros_like(x))
    yield f"larger {name}", _changed(arrays, [place], lambda x, _: np.asarray(x + 7))


def _changed(arrays, places, change):
    """With `change(array, position among those changed)` in place of each array at `places`."""
    positions = iter(range(len(flatten(arrays))))
    return [
        map_arguments(lambda x: change(x, next(positions)), [x])[0] if place in places else x
        for place, x in enumerate(arrays)
    ]


def _first_row(x, _):
    return x[0, ...] if x.ndim and len(x) else x


def _cast(x, dtype):
    if x.dtype == object:
        return x
    if dtype.startswith("complex"):
        return np.asarray(x.astype(dtype) * (1 + 0.5j), dtype)
    if dtype in INTEGERS and x.dtype.kind not in "biu":
        x = np.nan_to_num(x.real.astype(np.float64) * 3, posinf=9, neginf=-9).clip(-100, 100)
    return np.asarray(abs(x) if dtype.startswith("uint") else x).astype(dtype)


def _awkward(x, position):
    """The values where arithmetic goes wrong. Each input meets the others' in another order."""
    if x.dtype.kind == "b":
        return x
    if x.dtype.kind in "iu":
        limits = np.iinfo(x.dtype)
        values = [limits.min, limits.max, -1 if limits.min else 2, 1, limits.max - 1, 3, 0]
        values = values[: -1 if position % 2 else None]
    else:
        largest = float(ml_dtypes.finfo(x.dtype).max)
        values = [np.inf, -1.0, 0.0, -np.inf, 1.0, np.nan, -0.0, 0.5, -2.5, largest / 4, -100.0]
    places = (np.arange(x.size) * (1 + 4 * position) + 2 * position) % len(values)
    return np.array(values, x.dtype)[places].reshape(x.shape)
