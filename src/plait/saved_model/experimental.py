"""`tf.saved_model.experimental`: the base of objects that hold a resource."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.frontend.tracking import TrackableResource as TrackableResource

export(globals())
