"""The modules of TensorFlow's internals that Keras imports, in the notation of `deep/table.py`."""

_CLASSES, _FUNCTIONS = "api.internals.classes", "api.internals.functions"
_BASES = f"{_CLASSES}:AutoTrackable frontend.tracking:Trackable"
_UNTRACKED = f"{_FUNCTIONS}:no_automatic_dependency_tracking"

TABLE: dict[str, str] = {
    "__internal__": f"{_CLASSES}:CompositeTensor {_CLASSES}:EagerTensor {_CLASSES}:FuncGraph",
    "__internal__.distribute": f"{_FUNCTIONS}:strategy_supports_no_merge_call",
    "__internal__.distribute.interim": f"{_FUNCTIONS}:maybe_merge_call",
    "__internal__.eager_context": "api.deep.graphs:eager_mode",
    "__internal__.smart_cond": """smart_cond=api.v1.known_conditions:strict_smart_cond
        api.v1.known_conditions:smart_constant_value""",
    "__internal__.tf2": "enabled=api.deep.graphs:is_version_2",
    "__internal__.tracking": f"{_BASES} {_UNTRACKED}",
    "__internal__.types": f"Tensor={_CLASSES}:TensorLike",
    "compiler.tf2xla.python.xla": f"{_FUNCTIONS}:dynamic_update_slice",
    "python.eager.context": f"{_FUNCTIONS}:async_wait",
    "python.framework.composite_tensor": f"{_CLASSES}:CompositeTensor",
    "python.framework.config": "api.config:is_op_determinism_enabled",
    "python.framework.func_graph": f"{_CLASSES}:FuncGraph",
    "python.ops.ragged.ragged_tensor": """frontend.ragged_tensor:RaggedTensor
        frontend.ragged_tensor:RaggedTensorSpec""",
    "python.trackable.{autotrackable,base}": f"{_BASES} {_UNTRACKED}",
    "python.trackable.data_structures": f"""{_CLASSES}:ListWrapper
        _DictWrapper={_CLASSES}:DictWrapper""",
}
