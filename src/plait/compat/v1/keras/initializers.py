"""Version 1's `tf.keras.initializers`."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.initializers import (
        Initializer as Initializer,
        constant_initializer as Constant,
        constant_initializer as constant,
        glorot_normal_initializer as glorot_normal,
        glorot_uniform_initializer as glorot_uniform,
        ones_initializer as Ones,
        ones_initializer as ones,
        variance_scaling_initializer as VarianceScaling,
        zeros_initializer as Zeros,
        zeros_initializer as zeros,
    )
    from plait._src.api.v1.initializers import (
        he_normal as he_normal,
        he_uniform as he_uniform,
        identity_initializer as Identity,
        identity_initializer as identity,
        lecun_normal as lecun_normal,
        lecun_uniform as lecun_uniform,
        orthogonal_initializer as Orthogonal,
        orthogonal_initializer as orthogonal,
    )
    from plait._src.api.v1.keras.initializers import (
        RandomNormal as RandomNormal,
        RandomNormal as normal,
        RandomNormal as random_normal,
        RandomUniform as RandomUniform,
        RandomUniform as random_uniform,
        RandomUniform as uniform,
        TruncatedNormal as TruncatedNormal,
        TruncatedNormal as truncated_normal,
        deserialize as deserialize,
        get as get,
        serialize as serialize,
    )

export(globals())
