"""`slim.prefetch_queue`."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.contrib.queues import prefetch_queue as prefetch_queue

export(globals())
