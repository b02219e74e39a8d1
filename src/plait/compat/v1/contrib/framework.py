"""`tf.contrib.framework`: the global step."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait import nest as nest
    from plait._src.api.v1.global_steps import (
        create_global_step as create_global_step,
        get_global_step as get_global_step,
        get_or_create_global_step as get_or_create_global_step,
    )

export(globals())
