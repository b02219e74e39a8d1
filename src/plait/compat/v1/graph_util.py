"""Version 1's `tf.graph_util`: freezing and trimming a GraphDef."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.frontend.importer import import_graph_def as import_graph_def
    from plait._src.saving.freezing import (
        convert_variables_to_constants as convert_variables_to_constants,
    )
    from plait._src.saving.graph_editing import (
        extract_sub_graph as extract_sub_graph,
        remove_training_nodes as remove_training_nodes,
        tensor_shape_from_node_def_name as tensor_shape_from_node_def_name,
    )

export(globals())
