"""Shortcuts: the most common eager calls, answered in the frame of their entry point.

Each Python frame costs a small op a fifth of its time. So an entry point may start with a NumPy
expression for small tensors of everyday types, used while no graph, tape or switch has a say.
It gives the bits that the op would. If it does not apply, or fails, the function runs as usual.
Once a program has run very many, an elementwise one tries machine code first, with the same bits.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any, NamedTuple, TypeVar

import numpy as np

from plait._src.core import dtypes, seams, switches
from plait._src.core.context import state
from plait._src.core.dtypes import DType
from plait._src.core.facts import ZERO, Array
from plait._src.core.tensor import Tensor
from plait._src.core.tracebacks import entry_point, preludes

Function = TypeVar("Function", bound=Callable[..., Any])

SMALL = 1 << 14
"""No op goes to compiled code with inputs of fewer elements."""
FLOATS = frozenset({dtypes.float32, dtypes.float64})
NUMBERS = FLOATS | dtypes.INDICES
EVERYDAY = NUMBERS | {dtypes.bool}

_TEMPLATE = """\
    if (
        {is_tensor}
        and (_run := _state.run_directly) is not None
        and _switches.eager_execution
        and not _switches.check_numerics
    ):
        try:
{native}
            _dtype = {first}.dtype
            _x = {first}._value
{second}
            if _dtype in _types and {conditions}:
                _value = {expression}
                _result = _new(_Tensor)
                _result._value = {array}
                _result.dtype = {result}
                return _result
        except Exception:
            pass
"""
_NATIVE = """\
            if (_native := _route.native) is not None:
                if (_result := _native({0})) is not None:
                    return _result
            elif not _is_early():
                _route.open()"""
_SECOND = """\
            if type({0}) is _Tensor and {0}.dtype is _dtype:
                _y = {0}._value
            elif type({0}) is float and {0} in (_known := _floats[_dtype]):
                _y = _known[{0}]
            else:
                _y = _number({0}, _dtype)"""

_MOST_NUMBERS = 256
known_numbers: dict[DType, dict[float, Array]] = {dtype: {} for dtype in NUMBERS}
known_floats = {dtype: known_numbers[dtype] if dtype in FLOATS else {} for dtype in dtypes.ANY}
_UNSUITED = np.empty(SMALL, bool)
"""Fails the test of size, which is quicker than raising or than a test of its own."""
_BOUNDS = frozenset({int, type(None)})


_CALLS_BEFORE_COMPILING = 40_000
"""By then machine code would have saved about a third of the time that LLVM takes to load."""
is_early = itertools.chain(
    itertools.repeat(True, _CALLS_BEFORE_COMPILING), itertools.repeat(False)
).__next__


class Stage(NamedTuple):
    """A ufunc on the result so far, and on a constant if it takes two inputs."""

    ufunc: np.ufunc
    constant: int | None = None


class Route:
    """The way to an op's machine code, which is closed at first."""

    __slots__ = ("_stages", "_types", "native")

    def __init__(self, stages: Sequence[Stage], types: frozenset[DType]) -> None:
        self._stages, self._types = stages, types
        self.native: Callable[..., Tensor | None] | None = None

    def open(self) -> None:
        stages, self._stages = self._stages, ()
        if stages:
            self.native = seams.small_op(stages, self._types)


def _number(value: Any, dtype: DType) -> Array:
    """A Python number as an array, with which a ufunc starts twice as fast."""
    if (type(value) is float and dtype in FLOATS) or type(value) is int:
        known = known_numbers[dtype]
        if value in known:
            return known[value]
        if -(2**31) < value < 2**31:
            if len(known) >= _MOST_NUMBERS:
                known.clear()
            array = np.array(value, dtype._numpy)
            # The two zeros would be one key.
            return known.setdefault(value, array) if value else array
    return _UNSUITED


def are_sizes(values: Any) -> bool:
    """Whether this is a list or a tuple of Python ints, none below -1."""
    if type(values) is not list and type(values) is not tuple:
        return False
    for value in values:  # noqa: SIM110  (a generator takes three times as long)
        if type(value) is not int or value < -1:
            return False
    return True


def is_plain_subscript(key: Any) -> bool:
    """Whether NumPy reads this subscript as TensorFlow does."""
    for item in key if type(key) is tuple else (key,):
        if type(item) is slice:
            if not (
                type(item.start) in _BOUNDS
                and type(item.stop) in _BOUNDS
                and type(item.step) in _BOUNDS
            ):
                return False
        elif type(item) not in _BOUNDS and item is not ...:
            return False
    return True


def arrays_of(tensors: list[Tensor]) -> list[Array]:
    """The values in a list of eager tensors of one type. Raises for any other list."""
    arrays, dtype = [], tensors[0].dtype
    for tensor in tensors:
        if type(tensor) is not Tensor or tensor.dtype is not dtype or tensor._value is None:
            raise TypeError
        arrays.append(tensor._value)
    return arrays


_NAMES = {
    "_state": state,
    "_switches": switches,
    "_Tensor": Tensor,
    "_DType": DType,
    "_bool": dtypes.bool,
    "_new": object.__new__,
    "_ndarray": np.ndarray,
    # `--v1` wraps it for programs, and exempts this module only once it is imported.
    "_asarray": getattr(np.asarray, "__wrapped__", np.asarray),
    "_number": _number,
    "_floats": known_floats,
    "_is_early": is_early,
    "_ZERO": ZERO,
    "_are_sizes": are_sizes,
    "_is_plain_subscript": is_plain_subscript,
    "_arrays_of": arrays_of,
}


def shortcut(
    expression: str,
    types: frozenset[DType],
    *,
    when: str = "True",
    kernel: Any = None,
    result: str = "_dtype",
    of_list: bool = False,
    gives_array: bool = False,
    stages: Sequence[Stage] = (),
) -> Callable[[Function], Function]:
    """Give a function's entry point a shortcut. Calls from within plait do not take it.

    Args:
        expression: The result, from the parameters and these: `_x`, the array of the first
            parameter; `_y`, that of the second, a tensor of the same type or a number; `_kernel`;
            and `_run`, which calls a function with NumPy's warnings off.
        types: What the first parameter's dtype, `_dtype`, may be.
        when: A further condition.
        kernel: What `_kernel` stands for.
        result: The dtype of the result.
        of_list: The first parameter is a list, and `_x` is the array of its first tensor.
        gives_array: The expression never gives a NumPy scalar.
        stages: The ufuncs that the expression applies in turn, if that is all it does.
    """

    def decorate(function: Function) -> Function:
        first, *others = function.__code__.co_varnames
        is_tensor = f"type({first}) is _Tensor"
        if of_list:
            is_tensor = f"type({first}) is list and {first} and type({first}[0]) is _Tensor"
        has_second = "_y" in expression
        # Only what computes can be worth compiling. A graph tensor has no value, so it raises.
        conditions = [f"_x.size < {SMALL}"] if "_run" in expression else []
        conditions += [f"_y.size < {SMALL}"] if has_second else []
        operands = [first, others[0]] if has_second else [first]
        if "_y, _x" in expression:
            operands.reverse()
        text = _TEMPLATE.format(
            native=_NATIVE.format(", ".join(operands)) if stages else "",
            is_tensor=is_tensor,
            first=f"{first}[0]" if of_list else first,
            second=_SECOND.format(others[0]) if has_second else "",
            conditions=" and ".join([*conditions, f"({when})"]),
            expression=expression,
            array="_value"
            if gives_array
            else "_value if type(_value) is _ndarray else _asarray(_value)",
            result=result,
        )
        own = {"_types": types, "_kernel": kernel, "_route": Route(stages, types)}
        preludes[function] = text, _NAMES | own
        return function

    return decorate


def unary(
    kernel: Any, types: frozenset[DType] = FLOATS, stages: Sequence[Stage] = ()
) -> Callable[[Function], Function]:
    """The shortcut of a function that only applies `kernel`, a ufunc or `stages`, to its first."""
    return shortcut("_run(_kernel, _x)", types, kernel=kernel, stages=stages or [Stage(kernel)])


def binary(
    kernel: Any, types: frozenset[DType] = NUMBERS, result: str = "_dtype"
) -> Callable[[Function], Function]:
    """The shortcut of a function that only applies a ufunc to its first two parameters."""
    stages = [Stage(kernel)]
    return shortcut("_run(_kernel, _x, _y)", types, kernel=kernel, result=result, stages=stages)


def product(when: str = "True") -> Callable[[Function], Function]:
    """The shortcut of a product of two matrices, as `MatMul` works it out."""
    suits = f"_x.ndim == 2 == _y.ndim and _x.size > 1 < _y.size and {when}"
    return shortcut(
        "_run(_kernel, _x, _y)", NUMBERS, when=suits, kernel=np.ndarray.dot, gives_array=True
    )


def _override(name: str, decorate: Callable[[Any], Any]) -> None:
    """Give tensors a copy of an operator that they share with variables, with a shortcut."""
    shared = getattr(Tensor, name)
    shared = getattr(shared, "__wrapped__", shared)
    own = FunctionType(shared.__code__, shared.__globals__, name, None, shared.__closure__)
    setattr(Tensor, name, entry_point(decorate(own)))


for _name, _ufunc, _types in (
    ("add", np.add, NUMBERS),
    ("sub", np.subtract, NUMBERS),
    ("mul", np.multiply, NUMBERS),
    ("truediv", np.divide, FLOATS),
):
    _override(f"__{_name}__", binary(_ufunc, _types))
    _reflected = shortcut("_run(_kernel, _y, _x)", _types, kernel=_ufunc, stages=[Stage(_ufunc)])
    _override(f"__r{_name}__", _reflected)
for _name, _comparison in (
    ("lt", np.less),
    ("le", np.less_equal),
    ("gt", np.greater),
    ("ge", np.greater_equal),
):
    _override(f"__{_name}__", binary(_comparison, result="_bool"))
_override("__matmul__", product())
_override("__neg__", unary(np.negative, NUMBERS))
_override("__getitem__", shortcut("_x[key]", EVERYDAY, when="_is_plain_subscript(key)"))
