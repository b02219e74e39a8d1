"""Turning a stream's function into the op that builds a dataset."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from plait._src.api.data.functions import ElementFunction
from plait._src.api.data.structure import DatasetSpec
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.ops.datasets import BuildDataset

Function = Callable[..., Any]
Name = str | None


def int64(value: Any, default: int | None = None) -> Tensor:
    return convert_to_tensor(default if value is None else value, dtypes.int64)


def built(spec: Any, builder: Function, *inputs: Tensor, after: Sequence[Any] = ()) -> Any:
    """What `builder` makes of the inputs, with the options of the datasets it comes `after`."""
    dataset = DatasetSpec(spec)._rebuilt([BuildDataset(list(inputs), builder=builder)])
    for earlier in after:
        if earlier._options is not None:
            dataset._options = dataset.options().merge(earlier._options)
    return dataset


def calling(stage: Function, *functions: ElementFunction) -> Function:
    """`stage`, for inputs that have what the functions captured after the dataset."""

    def build(source: Any, *rest: Any) -> Any:
        bound = []
        for function in functions:
            count = len(function.captured)
            bound.append(function.bound(rest[:count]))
            rest = rest[count:]
        return stage(source, *bound, *rest)

    return build


def unboxing(stage: Function) -> Function:
    return lambda handle, *rest: stage(handle.item(), *rest)
