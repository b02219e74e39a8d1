"""`tf.graph_util`: importing a GraphDef."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.frontend.importer import import_graph_def as import_graph_def

export(globals())
