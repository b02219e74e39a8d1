"""Loading a SavedModel into a session."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.saving.session_loading import (
        contains_saved_model as maybe_saved_model_directory,
        load as load,
    )

export(globals())
