"""`tf.config`: settings for the whole process."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.frontend.function import (
        experimental_run_functions_eagerly as experimental_run_functions_eagerly,
        functions_run_eagerly as functions_run_eagerly,
        run_functions_eagerly as run_functions_eagerly,
    )

export(globals())
