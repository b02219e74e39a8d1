"""`slim.utils`: what layers are written with."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.contrib.layer_utils import (
        NamedOutputs as NamedOutputs,
        append_tensor_alias as append_tensor_alias,
        channel_dimension as channel_dimension,
        collect_named_outputs as collect_named_outputs,
        convert_collection_to_dict as convert_collection_to_dict,
        gather_tensors_aliases as gather_tensors_aliases,
        get_tensor_aliases as get_tensor_aliases,
        get_variable_collections as get_variable_collections,
        last_dimension as last_dimension,
        n_positive_integers as n_positive_integers,
        two_element_tuple as two_element_tuple,
    )
    from plait._src.api.v1.known_conditions import (
        constant_value as constant_value,
        smart_cond as smart_cond,
        static_cond as static_cond,
    )

export(globals())
