"""The truth of values, some of which are known only when a graph runs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.errors import OperatorNotAllowedInGraphError
from plait._src.core.locations import located, user_location
from plait._src.core.tensor import Tensor
from plait._src.frontend.autograph import runs
from plait._src.frontend.autograph.failures import note_false_assert
from plait._src.frontend.autograph.values import is_traced
from plait._src.frontend.control_flow import decided_by_shapes
from plait._src.ops.comparison import NotEqual
from plait._src.ops.logic import LogicalNot
from plait._src.ops.shaping import Reshape
from plait._src.ops.text import Assert

_ADVICE = {
    "binding": "`:=` cannot depend on a traced tensor here. Write an `if` statement instead.",
    "filter": (
        "A traced tensor can filter only a list comprehension with one `for`. "
        "Write one, or use tf.boolean_mask or tf.where."
    ),
}


def scalar(value: Any, use: str, error: type[Exception]) -> Tensor:
    """The one element of a tensor, whatever its rank."""
    tensor = convert_to_tensor(value)
    if tensor.ndim == 0:
        return tensor
    if any(size not in (None, 1) for size in (tensor.shape.as_list() if tensor.ndim else ())):
        raise error(located(f"A tensor of shape {tensor.shape} {use}", user_location()))
    return Reshape(tensor, np.zeros(0, np.int32))


def truth(value: Any) -> bool | Tensor:
    """`bool(value)`, as a scalar if the value is traced."""
    if runs.holds_run(value):
        return len(runs.plain(value)) > 1 or runs.count(value) > 0
    if not is_traced(value):
        return bool(value)
    tensor = scalar(value, "has no single truth. Use tf.reduce_any or tf.reduce_all.", ValueError)
    if tensor.dtype.is_bool:
        return tensor
    return NotEqual(tensor, b"" if tensor.dtype is dtypes.string else 0)


def known(test: bool | Tensor) -> bool | None:
    """The value of a truth, if Python or shapes decide it."""
    return test if isinstance(test, bool) else decided_by_shapes(test)


def not_(test: bool | Tensor) -> bool | Tensor:
    return not test if isinstance(test, bool) else LogicalNot(test)


def python_only(value: Any, reason: str) -> Any:
    if is_traced(value) or runs.holds_run(value):
        raise OperatorNotAllowedInGraphError(located(_ADVICE[reason], user_location()))
    return value


def asserting(test: bool | Tensor, message: Callable[[], Any]) -> bool:
    """Whether an `assert` passes for now. One on a traced tensor is checked when the graph runs."""
    if isinstance(test, bool):
        if not test:
            note_false_assert()
        return test
    if known(test) is not True:
        text = message()
        parts = text if isinstance(text, tuple) else (text,)
        Assert(test, [convert_to_tensor(p if is_traced(p) else str(p)) for p in parts])
    return True
