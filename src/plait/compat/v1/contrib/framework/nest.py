"""`tf.contrib.framework.nest`."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.contrib.nests import (
        assert_shallow_structure as assert_shallow_structure,
        flatten_dict_items as flatten_dict_items,
        flatten_up_to as flatten_up_to,
        flatten_with_joined_string_paths as flatten_with_joined_string_paths,
        flatten_with_tuple_paths as flatten_with_tuple_paths,
        flatten_with_tuple_paths_up_to as flatten_with_tuple_paths_up_to,
        is_sequence_or_composite as is_sequence_or_composite,
        map_structure_up_to as map_structure_up_to,
        map_structure_with_paths as map_structure_with_paths,
        map_structure_with_tuple_paths as map_structure_with_tuple_paths,
        map_structure_with_tuple_paths_up_to as map_structure_with_tuple_paths_up_to,
        yield_flat_paths as yield_flat_paths,
    )
    from plait._src.frontend.nest import (
        assert_same_structure as assert_same_structure,
        flatten as flatten,
        is_nested as is_nested,
        is_nested as is_sequence,
        map_structure as map_structure,
        pack_sequence_as as pack_sequence_as,
    )

export(globals())
