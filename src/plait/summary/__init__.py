"""`tf.summary`: logs for TensorBoard."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.summaries.traces import (
        graph as graph,
        trace_export as trace_export,
        trace_off as trace_off,
        trace_on as trace_on,
    )
    from plait._src.api.summaries.version2 import (
        audio as audio,
        histogram as histogram,
        image as image,
        scalar as scalar,
        text as text,
        write as write,
    )
    from plait._src.api.summaries.writers import (
        SummaryWriter as SummaryWriter,
        create_file_writer as create_file_writer,
        create_noop_writer as create_noop_writer,
        flush as flush,
        record_if as record_if,
        should_record_summaries as should_record_summaries,
    )
    from plait.summary import experimental as experimental

export(globals())
