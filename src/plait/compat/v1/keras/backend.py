"""Version 1's `tf.keras.backend`: elementwise functions, reductions and shapes."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.arrays import reshape as reshape, stack as stack
    from plait._src.api.math import (
        abs as abs,
        cast as cast,
        equal as equal,
        greater as greater,
        greater_equal as greater_equal,
        less as less,
        less_equal as less_equal,
        maximum as maximum,
        minimum as minimum,
        not_equal as not_equal,
        round as round,
        sign as sign,
        square as square,
    )
    from plait._src.api.transcendental import (
        cos as cos,
        exp as exp,
        log as log,
        sigmoid as sigmoid,
        sin as sin,
        tanh as tanh,
    )
    from plait._src.api.v1.arrays import shape as shape
    from plait._src.api.v1.keras.backend import (
        all as all,
        any as any,
        batch_flatten as batch_flatten,
        clip as clip,
        concatenate as concatenate,
        epsilon as epsilon,
        expand_dims as expand_dims,
        flatten as flatten,
        floatx as floatx,
        int_shape as int_shape,
        max as max,
        mean as mean,
        min as min,
        ndim as ndim,
        permute_dimensions as permute_dimensions,
        prod as prod,
        repeat as repeat,
        sqrt as sqrt,
        squeeze as squeeze,
        std as std,
        sum as sum,
        var as var,
    )

export(globals())
