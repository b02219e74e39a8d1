"""The usual tags of MetaGraphs."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.saving.model_constants import (
        GPU as GPU,
        SERVING as SERVING,
        TPU as TPU,
        TRAINING as TRAINING,
    )

export(globals())
