"""`tf.compat.v1.ragged`: tensors whose rows have unequal lengths."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.ragged import (
        boolean_mask as boolean_mask,
        constant as constant,
        map_flat_values as map_flat_values,
        range as range,
        row_splits_to_segment_ids as row_splits_to_segment_ids,
        segment_ids_to_row_splits as segment_ids_to_row_splits,
        stack as stack,
    )

export(globals())
