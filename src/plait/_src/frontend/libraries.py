"""The functions that a graph's nodes may call, kept as `FunctionDef`s."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from plait._src.core.graph import FunctionGraph, Graph
from plait._src.core.registry import OPS

BRANCH_OPS = ("If", "StatelessIf")
LOOP_OPS = ("While", "StatelessWhile")
CALL_OPS = ("PartitionedCall", "StatefulPartitionedCall")
BATCH_OP = "BatchFunction"
CASE_OPS = ("Case", "StatelessCase")
_RANGE_GRADIENTS = ("backprops_wrt_input", "backprop_wrt_min", "backprop_wrt_max")
COMPOSED_OUTPUTS = {
    **dict.fromkeys(("BatchToSpace", "BiasAddV1", "Dequantize"), ("output",)),
    **dict.fromkeys(("FusedPadConv2D", "FusedResizeAndPadConv2D", "LinSpace"), ("output",)),
    **dict.fromkeys(("Reverse", "SpaceToBatch"), ("output",)),
    **dict.fromkeys(("GatherTree", "Addons>GatherTree"), ("beams",)),
    **dict.fromkeys(
        ("SparseCross", "SparseCrossV2", "SparseSlice"),
        ("output_indices", "output_values", "output_shape"),
    ),
    **dict.fromkeys(("MatrixDiagV2", "MatrixSetDiagV2", "MaxPoolGradV2", "MaxPoolV2"), ("output",)),
    **dict.fromkeys(("Empty", "SparseSegmentMeanGrad", "SparseSegmentSqrtNGrad"), ("output",)),
    **dict.fromkeys(("ConjugateTranspose", "DeepCopy", "InplaceAdd", "InplaceUpdate"), ("y",)),
    **dict.fromkeys(("InvGrad", "ReciprocalGrad", "Xdivy"), ("z",)),
    **dict.fromkeys(
        ("FractionalAvgPool", "FractionalMaxPool"),
        ("output", "row_pooling_sequence", "col_pooling_sequence"),
    ),
    "AccumulateNV2": ("sum",),
    "ApproxTopK": ("values", "indices"),
    "BatchNormWithGlobalNormalization": ("result",),
    "CTCBeamSearchDecoder": (
        *("decoded_indices", "decoded_values", "decoded_shape"),
        "log_probability",
    ),
    "FakeQuantWithMinMaxArgs": ("outputs",),
    "FakeQuantWithMinMaxArgsGradient": ("backprops",),
    "FakeQuantWithMinMaxVars": ("outputs",),
    "FakeQuantWithMinMaxVarsGradient": _RANGE_GRADIENTS,
    "FakeQuantWithMinMaxVarsPerChannel": ("outputs",),
    "FakeQuantWithMinMaxVarsPerChannelGradient": _RANGE_GRADIENTS,
    "GRUBlockCell": ("r", "u", "c", "h"),
    "GRUBlockCellGrad": ("d_x", "d_h_prev", "d_c_bar", "d_r_bar_u_bar"),
    "InTopK": ("precision",),
    "LSTMBlockCell": ("i", "cs", "f", "o", "ci", "co", "h"),
    "LSTMBlockCellGrad": ("cs_prev_grad", "dicfo", "wci_grad", "wcf_grad", "wco_grad"),
    "MatrixDiagPartV2": ("diagonal",),
    "NonMaxSuppression": ("selected_indices",),
    "NonMaxSuppressionV4": ("selected_indices", "valid_outputs"),
    "ParallelDynamicStitch": ("merged",),
    "SparseMatMul": ("product",),
    "TopK": ("values", "indices"),
    "OptionalFromValue": ("optional",),
    "OptionalGetValue": ("components",),
    "OptionalHasValue": ("has_value",),
    "OptionalNone": ("optional",),
    "RaggedGather": ("output_nested_splits", "output_dense_values"),
    "TensorListConcatV2": ("tensor", "lengths"),
    "TensorListElementShape": ("element_shape",),
    "TensorListGather": ("values",),
    "TensorListScatter": ("output_handle",),
    "TensorListScatterIntoExistingList": ("output_handle",),
    "TensorListScatterV2": ("output_handle",),
    "TensorListSplit": ("output_handle",),
    "VariableShape": ("output",),
    "XlaDynamicSlice": ("output",),
    "XlaDynamicUpdateSlice": ("output",),
}
"""The ops of `compositions.py`, with the names of their outputs."""
FOLD_OP = "PlaitFoldOp"
FUNCTIONAL_OPS = frozenset(
    (FOLD_OP, BATCH_OP, *BRANCH_OPS, *LOOP_OPS, *CALL_OPS, *CASE_OPS, *COMPOSED_OUTPUTS)
)


class CustomGradient(NamedTuple):
    """What a file says of the gradient of an `IdentityN`."""

    kept: list[tuple[str, str]]
    """The function and the name of each tensor that it needs."""
    backward: Callable[[list[Any], list[Any]], list[Any]]
    """From the gradients of all the outputs, and those tensors, to the gradients of the inputs."""


class Library:
    def __init__(self) -> None:
        self.functions: dict[str, Any] = {}
        self.gradients: dict[str, str] = {}
        """The name of the gradient function of each function that declares one."""
        self.custom_gradients: dict[str, CustomGradient] = {}
        """By the `_gradient_op_type` of the nodes that have them."""

    def __contains__(self, name: str) -> bool:
        return name in self.functions

    def add(self, definition: Any) -> None:
        """Keep a copy. Adding the same function again does nothing."""
        name = definition.signature.name
        if name in FUNCTIONAL_OPS or (name in OPS and not OPS[name].internal):
            raise ValueError(f"Cannot add the function {name!r}: an op has that name.")
        if name not in self.functions:
            self.functions[name] = copy_of(definition)
        elif _in_order(self.functions[name]) != _in_order(definition):
            raise ValueError(f"Cannot add the function {name!r}: a different one has that name.")

    def remove(self, name: str) -> None:
        del self.functions[name]
        self.gradients.pop(name, None)

    def add_gradient(self, name: str, gradient: str) -> None:
        if self.gradients.setdefault(name, gradient) != gradient:
            raise ValueError(
                f"Cannot make {gradient!r} the gradient of the function {name!r}, "
                f"which has {self.gradients[name]!r} already."
            )

    @contextlib.contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        before = [(table, len(table)) for table in (self.functions, self.gradients)]
        try:
            yield
        except BaseException:
            for table, count in before:
                while len(table) > count:
                    table.popitem()
            raise

    @contextlib.contextmanager
    def adding(self, proto: Any) -> Iterator[None]:
        """Add a `FunctionDefLibrary`, and take it out again after an exception."""
        with self.all_or_nothing():
            for definition in proto.function:
                self.add(definition)
            for pair in proto.gradient:
                self.add_gradient(pair.function_name, pair.gradient_func)
            yield

    def include(self, other: Library, names: Iterable[str]) -> None:
        """Add those of `names` that are functions of `other`, and all that they need."""
        pending, seen = list(names), set()
        for name in pending:
            if name in other and name not in seen:
                seen.add(name)
                if self.functions.get(name) is not other.functions[name]:
                    self.add(other.functions[name])
                pending += [n for node in other.functions[name].node_def for n in names_in(node)]
                if name in other.gradients:
                    self.add_gradient(name, other.gradients[name])
                    pending.append(other.gradients[name])

    def copy(self) -> Library:
        library = Library()
        library.functions, library.gradients = dict(self.functions), dict(self.gradients)
        return library

    def write(self, proto: Any) -> None:
        """Fill an empty `FunctionDefLibrary`."""
        for definition in self.functions.values():
            proto.function.append(definition)
        for name, gradient in self.gradients.items():
            proto.gradient.add(function_name=name, gradient_func=gradient)


def library_of(graph: Graph) -> Library:
    """A body shares the library of the graph around it."""
    while "_library" not in vars(graph) and isinstance(graph, FunctionGraph) and graph.outer:
        graph = graph.outer
    return vars(graph).get("_library") or vars(graph).setdefault("_library", Library())


def use_library(graph: Graph, library: Library) -> None:
    vars(graph)["_library"] = library


def names_in(node_def: Any) -> list[str]:
    """The names in a node that may be those of functions."""
    names = [node_def.op]
    for value in node_def.attr.values():
        names += [function.name for function in (value.func, *value.list.func) if function.name]
    return names


def copy_of(message: Any) -> Any:
    copy = type(message)()
    copy.CopyFrom(message)
    return copy


def _in_order(definition: Any) -> Any:
    """Writers may list a function's nodes in any order."""
    copy = copy_of(definition)
    copy.node_def.sort(key=lambda node: node.name)
    return copy.SerializeToString(deterministic=True)
