"""`tf.sets`: the last axis of a tensor, as a set."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.sets import (
        difference as difference,
        intersection as intersection,
        size as size,
        union as union,
    )

export(globals())
