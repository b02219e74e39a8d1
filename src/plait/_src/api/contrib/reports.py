"""What a model holds: slim's table of variables, and contrib's summaries of tensors."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable
from typing import Any

from plait._src.api.math import cast
from plait._src.api.reductions import reduce_mean
from plait._src.api.summaries.version1 import histogram, scalar
from plait._src.api.v1 import graphs
from plait._src.core import dtypes
from plait._src.core.tensor import Tensor
from plait._src.frontend.graph_keys import GraphKeys


def tensor_description(var: Any) -> str:
    """The dtype and the shape, as in `(float32 3x4)`."""
    return f"({var.dtype.name} {'x'.join(map(str, var.shape))})"


def analyze_vars(variables: Iterable[Any], print_info: bool = False) -> tuple[int, int]:
    """How many elements and bytes the variables have. `print_info` prints a line for each."""
    lines = ["---------", "Variables: name (type shape) [size]", "---------"]
    elements = total = 0
    for variable in variables:
        count = variable.shape.num_elements() or 0
        size = count * variable.dtype.size
        elements, total = elements + count, total + size
        lines.append(f"{variable.name} {tensor_description(variable)} [{count}, bytes: {size}]")
    if print_info:
        lines += f"Total size of variables: {elements}", f"Total bytes of variables: {total}"
        print("\n".join(lines))
    return elements, total


def summarize_tensor(tensor: Any, tag: str | None = None) -> Tensor:
    """A scalar summary of a scalar, and a histogram of anything else."""
    summarize = scalar if tensor.shape.rank == 0 else histogram
    return summarize(tag or f"{tensor.op.name}_summary", tensor)


def summarize_activation(op: Any) -> Tensor:
    """A histogram of an activation. For a ReLU, how much of it is cut off is summarized too."""
    name, kind = op.op.name, op.op.type
    if kind in ("Relu", "Softplus", "Relu6"):
        scalar(f"{name}/zeros", reduce_mean(cast(op.op.inputs[0] < 0, dtypes.float32)))
    if kind == "Relu6":
        scalar(f"{name}/sixes", reduce_mean(cast(op.op.inputs[0] > 6, dtypes.float32)))
    return histogram(f"{name}/activation", op)


def summarize_tensors(tensors: Iterable[Any], summarizer: Any = summarize_tensor) -> list[Tensor]:
    """A summary of each tensor."""
    return list(map(summarizer, tensors))


def summarize_collection(
    collection: str, name_filter: str | None = None, summarizer: Any = summarize_tensor
) -> list[Tensor]:
    """A summary of each member of a collection whose name starts with the pattern."""
    members = graphs.get_collection(collection)
    return [summarizer(each) for each in members if re.match(name_filter or "", each.op.name)]


def summarize_activations(
    name_filter: str | None = None, summarizer: Any = summarize_activation
) -> list[Tensor]:
    """`summarize_collection`, for the activations."""
    return summarize_collection(GraphKeys.ACTIVATIONS, name_filter, summarizer)


summarize_variables = functools.partial(summarize_collection, GraphKeys.GLOBAL_VARIABLES)
summarize_weights = functools.partial(summarize_collection, GraphKeys.WEIGHTS)
summarize_biases = functools.partial(summarize_collection, GraphKeys.BIASES)
