"""Version 1's `tf.initializers`: first values for variables."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.initializers import (
        constant_initializer as constant,
        glorot_normal_initializer as glorot_normal,
        glorot_uniform_initializer as glorot_uniform,
        ones_initializer as ones,
        random_normal_initializer as random_normal,
        random_uniform_initializer as random_uniform,
        truncated_normal_initializer as truncated_normal,
        uniform_unit_scaling_initializer as uniform_unit_scaling,
        variance_scaling_initializer as variance_scaling,
        zeros_initializer as zeros,
    )
    from plait._src.api.lookup import tables_initializer as tables_initializer
    from plait._src.api.v1.initializers import (
        he_normal as he_normal,
        he_uniform as he_uniform,
        identity_initializer as identity,
        lecun_normal as lecun_normal,
        lecun_uniform as lecun_uniform,
        orthogonal_initializer as orthogonal,
    )
    from plait._src.api.v1.variables import (
        global_variables_initializer as global_variables,
        local_variables_initializer as local_variables,
        variables_initializer as variables,
    )

export(globals())
