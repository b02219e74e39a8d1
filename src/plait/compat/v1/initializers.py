"""Version 1's `tf.initializers`: first values for variables."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.v1.variables import (
        global_variables_initializer as global_variables,
        local_variables_initializer as local_variables,
        variables_initializer as variables,
    )

export(globals())
