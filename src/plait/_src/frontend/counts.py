"""Sizes that users give to ops which take int32. None may be rounded or wrapped on the way."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.control.bodies import after
from plait._src.control.checks import checked
from plait._src.core import dtypes
from plait._src.core.conversion import contains_tensor, convert_to_tensor
from plait._src.core.locations import located, user_location
from plait._src.core.tensor import Tensor, fact_of
from plait._src.ops.casting import Cast
from plait._src.ops.comparison import Equal
from plait._src.ops.elementwise import depends_on_data
from plait._src.ops.plumbing import Identity
from plait._src.ops.readings import tighten_cast
from plait._src.ops.reductions import All
from plait._src.ops.shaping import Reshape


def require_counts(value: Any, what: str) -> None:
    """Refuse plain numbers that are not whole or do not fit 32 bits. Tensors are left alone."""
    if (type(value) is int and abs(value) < 2**31) or contains_tensor(value):
        return
    for number in np.ravel(np.asarray(value, object)).tolist():
        is_real = isinstance(number, (int, float, np.integer, np.floating))
        if is_real and not (-(2**31) <= number < 2**31 and number == int(number)):
            message = f"{what} must be whole and fit 32 bits, but it holds {number}."
            raise ValueError(located(message, user_location()))


def as_counts(value: Any, what: str) -> Tensor:
    """`value` as int32, checked now if it is known and otherwise when the graph runs."""
    require_counts(value, what)
    tensor = convert_to_tensor(value, dtype_hint=dtypes.int32)
    if tensor.dtype.base_dtype is dtypes.int32:
        return tensor
    fact, counts = fact_of(tensor), tighten_cast(Cast(tensor, DstT=dtypes.int32), tensor)
    if fact.constant is not None:
        require_counts(fact.constant, what)
        return counts
    if fact.value is not None and not any(map(depends_on_data, fact.value.flat)):
        return counts
    survives = All(Reshape(Equal(Cast(counts, DstT=tensor.dtype.base_dtype), tensor), [-1]), 0)
    with after(checked(survives, f"{what} must be whole and fit 32 bits.")):
        return Identity(counts)
