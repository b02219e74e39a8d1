"""Version 1's `tf.sets`: the last axis of a tensor, as a set."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.sets import (
        difference as difference,
        difference as set_difference,
        intersection as intersection,
        intersection as set_intersection,
        size as set_size,
        size as size,
        union as set_union,
        union as union,
    )

export(globals())
