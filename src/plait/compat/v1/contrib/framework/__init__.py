"""`tf.contrib.framework`: `arg_scope`, and making, finding and restoring variables."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.contrib.arg_scopes import (
        add_arg_scope as add_arg_scope,
        arg_scope as arg_scope,
        arg_scoped_arguments as arg_scoped_arguments,
        current_arg_scope as current_arg_scope,
        has_arg_scope as has_arg_scope,
    )
    from plait._src.api.contrib.assignments import (
        assign_from_checkpoint as assign_from_checkpoint,
        assign_from_checkpoint_fn as assign_from_checkpoint_fn,
        assign_from_values as assign_from_values,
        assign_from_values_fn as assign_from_values_fn,
        init_from_checkpoint as init_from_checkpoint,
        list_variables as list_variables,
        load_checkpoint as load_checkpoint,
        load_variable as load_variable,
    )
    from plait._src.api.contrib.variables import (
        add_model_variable as add_model_variable,
        assert_or_get_global_step as assert_or_get_global_step,
        filter_variables as filter_variables,
        get_local_variables as get_local_variables,
        get_model_variables as get_model_variables,
        get_trainable_variables as get_trainable_variables,
        get_unique_variable as get_unique_variable,
        get_variable_full_name as get_variable_full_name,
        get_variables as get_variables,
        get_variables_by_name as get_variables_by_name,
        get_variables_by_suffix as get_variables_by_suffix,
        get_variables_to_restore as get_variables_to_restore,
        global_variable as global_variable,
        local_variable as local_variable,
        model_variable as model_variable,
        variable as variable,
    )
    from plait._src.api.creation import is_tensor as is_tensor
    from plait._src.api.deep.decorators import (
        marker as deprecated,
        marker as deprecated_arg_values,
        marker as deprecated_args,
    )
    from plait._src.api.deep.graphs import (
        graph_from_inputs as get_graph_from_inputs,
        prepend_name_scope as prepend_name_scope,
        strip_name_scope as strip_name_scope,
    )
    from plait._src.api.deep.metrics import (
        remove_squeezable_dimensions as remove_squeezable_dimensions,
    )
    from plait._src.api.math import add_n as reduce_sum_n
    from plait._src.api.ordering import argsort as argsort, sort as sort
    from plait._src.api.shape_assertions import assert_same_float_dtype as assert_same_float_dtype
    from plait._src.api.v1.debugging import assert_scalar as assert_scalar
    from plait._src.api.v1.former_names import (
        convert_to_tensor_or_sparse_tensor as convert_to_tensor_or_sparse_tensor,
    )
    from plait._src.api.v1.global_steps import (
        assert_global_step as assert_global_step,
        create_global_step as create_global_step,
        get_global_step as get_global_step,
        get_or_create_global_step as get_or_create_global_step,
    )
    from plait._src.api.v1.known_conditions import (
        smart_constant_value as smart_constant_value,
        strict_smart_cond as smart_cond,
    )
    from plait._src.frontend.scopes import get_current_name_scope as get_name_scope
    from plait._src.frontend.specs import TensorSpec as TensorSpec
    from plait.compat.v1.contrib.framework import nest as nest

export(globals())
