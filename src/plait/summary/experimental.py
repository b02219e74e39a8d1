"""`tf.summary.experimental`."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.summaries.version2 import (
        summary_scope as summary_scope,
        write_raw_pb as write_raw_pb,
    )
    from plait._src.api.summaries.writers import get_step as get_step, set_step as set_step

export(globals())
