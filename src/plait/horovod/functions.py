"""Collectives of variables and of Python objects."""

from plait._src.parallel.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.parallel.broadcasting import broadcast_variables as broadcast_variables
    from plait._src.parallel.objects import (
        allgather_object as allgather_object,
        broadcast_object as broadcast_object,
        broadcast_object_fn as broadcast_object_fn,
    )

export(globals())
