"""The path by which many version 1 programs import `tf.saved_model`'s modules."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait.compat.v1.saved_model import (
        builder as builder,
        constants as constants,
        loader as loader,
        signature_constants as signature_constants,
        signature_def_utils as signature_def_utils,
        tag_constants as tag_constants,
        utils as utils,
    )

export(globals())
