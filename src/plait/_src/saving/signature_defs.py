"""Version 1's builders of `TensorInfo` and `SignatureDef` messages."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from plait._src.core import dtypes
from plait._src.core.graph import Graph, executing_eagerly, get_default_graph
from plait._src.core.tensor import Tensor
from plait._src.formats.schema import message_class
from plait._src.formats.tensors import write_array, write_shape
from plait._src.frontend.sparse_tensor import SparseTensor
from plait._src.saving import model_constants as names

__all__ = [
    "build_signature_def",
    "build_tensor_info",
    "classification_signature_def",
    "get_tensor_from_tensor_info",
    "is_valid_signature",
    "predict_signature_def",
    "regression_signature_def",
]

_STRING, _FLOAT = dtypes.string.as_datatype_enum, dtypes.float32.as_datatype_enum


def build_tensor_info(tensor: Any) -> Any:
    """The name, type and shape of a tensor, a variable or a sparse tensor of a graph."""
    if executing_eagerly():
        raise RuntimeError("`build_tensor_info` is not supported in eager execution.")
    info = message_class("TensorInfo")(dtype=tensor.dtype.as_datatype_enum)
    shape = tensor.shape
    info.tensor_shape.SetInParent()
    write_shape(info.tensor_shape, None if shape.rank is None else tuple(shape.as_list()))
    if isinstance(tensor, SparseTensor):
        info.coo_sparse.values_tensor_name = tensor.values.name
        info.coo_sparse.indices_tensor_name = tensor.indices.name
        info.coo_sparse.dense_shape_tensor_name = tensor.dense_shape.name
    else:
        info.name = tensor.name
    return info


def get_tensor_from_tensor_info(
    tensor_info: Any, graph: Graph | None = None, import_scope: str | None = None
) -> Tensor | SparseTensor:
    """The tensor or the sparse tensor that a `TensorInfo` names."""
    source = get_default_graph() if graph is None else graph

    def find(name: str) -> Tensor:
        return source.get_tensor_by_name(f"{import_scope}/{name}" if import_scope else name)

    encoding, sparse = tensor_info.WhichOneof("encoding"), tensor_info.coo_sparse
    if encoding == "name":
        return find(tensor_info.name)
    if encoding == "coo_sparse":
        with source.as_default():
            return SparseTensor(
                find(sparse.indices_tensor_name),
                find(sparse.values_tensor_name),
                find(sparse.dense_shape_tensor_name),
            )
    if encoding == "composite_tensor":
        raise NotImplementedError("plait cannot rebuild a composite tensor: use its components.")
    raise ValueError("The TensorInfo names no tensor.")


def build_signature_def(
    inputs: Mapping[str, Any] | None = None,
    outputs: Mapping[str, Any] | None = None,
    method_name: str | None = None,
    defaults: Mapping[str, Any] | None = None,
) -> Any:
    """A `SignatureDef` of these `TensorInfo`s. `defaults` has constant tensors for some inputs."""
    signature = message_class("SignatureDef")(
        inputs=inputs, outputs=outputs, method_name=method_name
    )
    for key, tensor in (defaults or {}).items():
        if not isinstance(tensor, Tensor):
            raise ValueError(f"The default for {key!r} must be a constant tensor.")
        if tensor._value is None and tensor.op.type != "Const":
            raise ValueError(f"The default for {key!r} must be a constant, not {tensor.op.type}.")
        value = tensor.op.attributes["value"] if tensor._value is None else tensor._value
        write_array(signature.defaults[key], value, tensor.dtype)
    return signature


def _signature(inputs: Mapping[str, Any], outputs: Mapping[str, Any], method: str) -> Any:
    infos = [{key: build_tensor_info(x) for key, x in side.items()} for side in (inputs, outputs)]
    return build_signature_def(infos[0], infos[1], method)


def _require(name: str, tensor: Any, dtype: dtypes.DType) -> None:
    if not isinstance(tensor, Tensor) or tensor.dtype is not dtype:
        raise ValueError(f"`{name}` must be a {dtype.name} tensor, not {tensor!r}.")


def predict_signature_def(inputs: Mapping[str, Any], outputs: Mapping[str, Any]) -> Any:
    """The signature from any named tensors to any others."""
    if not inputs or not outputs:
        raise ValueError("A prediction's `inputs` and `outputs` cannot be None or empty.")
    return _signature(inputs, outputs, names.PREDICT_METHOD_NAME)


def regression_signature_def(examples: Tensor, predictions: Tensor) -> Any:
    """The signature from serialized `Example`s to numbers."""
    _require("examples", examples, dtypes.string)
    _require("predictions", predictions, dtypes.float32)
    outputs = {names.REGRESS_OUTPUTS: predictions}
    return _signature({names.REGRESS_INPUTS: examples}, outputs, names.REGRESS_METHOD_NAME)


def classification_signature_def(
    examples: Tensor, classes: Tensor | None, scores: Tensor | None
) -> Any:
    """The signature from serialized `Example`s to labels, to scores, or to both."""
    _require("examples", examples, dtypes.string)
    outputs = {}
    if classes is not None:
        _require("classes", classes, dtypes.string)
        outputs[names.CLASSIFY_OUTPUT_CLASSES] = classes
    if scores is not None:
        _require("scores", scores, dtypes.float32)
        outputs[names.CLASSIFY_OUTPUT_SCORES] = scores
    if not outputs:
        raise ValueError("A classification's `classes` and `scores` cannot both be None.")
    return _signature({names.CLASSIFY_INPUTS: examples}, outputs, names.CLASSIFY_METHOD_NAME)


def is_valid_signature(signature_def: Any) -> bool:
    """Whether TensorFlow Serving could classify, regress or predict with it."""
    if signature_def is None:
        return False
    inputs = {key: info.dtype for key, info in signature_def.inputs.items()}
    outputs = {key: info.dtype for key, info in signature_def.outputs.items()}
    if signature_def.method_name == names.PREDICT_METHOD_NAME:
        return bool(inputs and outputs)
    allowed = {
        names.REGRESS_METHOD_NAME: {names.REGRESS_OUTPUTS: _FLOAT},
        names.CLASSIFY_METHOD_NAME: {
            names.CLASSIFY_OUTPUT_CLASSES: _STRING,
            names.CLASSIFY_OUTPUT_SCORES: _FLOAT,
        },
    }.get(signature_def.method_name, {})
    takes_examples = inputs == {names.CLASSIFY_INPUTS: _STRING}
    return takes_examples and bool(outputs) and outputs.items() <= allowed.items()
