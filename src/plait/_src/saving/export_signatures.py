"""Choosing a model's signatures, and giving them flat, named inputs and outputs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from plait._src.core.tensor import Tensor
from plait._src.frontend import nest
from plait._src.frontend.concrete_function import ConcreteFunction
from plait._src.frontend.function import Function
from plait._src.frontend.specs import TensorSpec
from plait._src.saving.model_constants import DEFAULT_SERVING_SIGNATURE_DEF_KEY

_PREFERRED = "_default_save_signature"


def preferred_signature(root: Any) -> dict[str, Function]:
    """A Keras model's own default signature, as a child. It is a property, and needs shapes."""
    function = getattr(root, _PREFERRED, None)
    return {_PREFERRED: function} if isinstance(function, Function) else {}


def _only_trace(function: Any) -> ConcreteFunction | None:
    if isinstance(function, Function) and function.input_signature is not None:
        return function.get_concrete_function()
    return function if isinstance(function, ConcreteFunction) else None


def default_signatures(children: Mapping[str, Any]) -> dict[str, ConcreteFunction]:
    """The root's one function that could be a signature, if it has just one."""
    candidates = [children[_PREFERRED]] if _PREFERRED in children else children.values()
    traces = [x for x in map(_only_trace, candidates) if x and _can_be_signature(x)]
    return {DEFAULT_SERVING_SIGNATURE_DEF_KEY: traces[0]} if len(traces) == 1 else {}


def _can_be_signature(concrete: ConcreteFunction) -> bool:
    try:
        _input_names(concrete)
        return bool(concrete.outputs and _named_outputs(concrete.trace.outputs, ""))
    except ValueError:
        return False


def signature_functions(signatures: Any) -> dict[str, ConcreteFunction]:
    """For each key, a function that takes tensors by keyword and gives a dictionary of them."""
    if not isinstance(signatures, Mapping):
        signatures = {DEFAULT_SERVING_SIGNATURE_DEF_KEY: signatures}
    return {key: _flattened(key, function) for key, function in signatures.items()}


def _flattened(key: str, function: Any) -> ConcreteFunction:
    concrete = _only_trace(function)
    if concrete is None:
        raise ValueError(
            f"The signature {key!r} is {function!r}. It must be a tf.function with an "
            "`input_signature`, or what `get_concrete_function` gives."
        )
    names = _input_names(concrete)

    def signature_wrapper(**kwargs: Tensor) -> dict[str, Tensor]:
        return _named_outputs(concrete.call_flat([kwargs[name] for name in names]), key)

    specs = {
        name: TensorSpec(parameter.shape, parameter.dtype, name)
        for name, parameter in zip(names, concrete.graph.parameters, strict=True)
    }
    return Function(signature_wrapper, None, False, False).get_concrete_function(**specs)


def _input_names(concrete: ConcreteFunction) -> list[str]:
    parameters = concrete.graph.parameters
    leaves = nest.flatten(concrete.structured_input_signature)
    names = [leaf.name or "" for leaf in leaves if isinstance(leaf, TensorSpec)]
    if len(names) != len(parameters) or not all(names):
        # The parts of a composite tensor have no names of their own.
        return [parameter.op.name for parameter in parameters]
    if len(set(names)) < len(names):
        raise ValueError(
            f"The inputs of a signature need different names, but those of {concrete.name} are "
            f"{names}. Give each TensorSpec a `name` of its own."
        )
    return names


def _named_outputs(outputs: Any, key: str) -> dict[str, Tensor]:
    if hasattr(outputs, "_asdict"):
        outputs = outputs._asdict()
    if not isinstance(outputs, Mapping):
        items = outputs if isinstance(outputs, Sequence) else [outputs]
        outputs = {f"output_{index}": item for index, item in enumerate(items)}
    for name, value in outputs.items():
        if not isinstance(name, str) or not (isinstance(value, Tensor) or nest.is_composite(value)):
            raise ValueError(
                f"The signature {key!r} gives {value!r} as its output {name!r}. Return tensors "
                "only: alone, in a flat list or tuple, or in a dictionary with string keys."
            )
    return dict(outputs)
