"""Writing a SavedModel from a session."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.saving.model_builder import SavedModelBuilder as SavedModelBuilder

export(globals())
