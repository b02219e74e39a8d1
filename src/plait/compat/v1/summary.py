"""Version 1's `tf.summary`: summaries as tensors, and the writer of event files."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.contrib.summary import initialize as initialize
    from plait._src.api.summaries.file_writer import (
        FileWriter as FileWriter,
        FileWriterCache as FileWriterCache,
    )
    from plait._src.api.summaries.protos import (
        Event as Event,
        SessionLog as SessionLog,
        Summary as Summary,
        SummaryDescription as SummaryDescription,
        TaggedRunMetadata as TaggedRunMetadata,
    )
    from plait._src.api.summaries.version1 import (
        audio as audio,
        get_summary_description as get_summary_description,
        histogram as histogram,
        image as image,
        merge as merge,
        merge_all as merge_all,
        scalar as scalar,
        tensor_summary as tensor_summary,
        text as text,
    )
    from plait._src.api.summaries.writers import all_v2_summary_ops as all_v2_summary_ops

export(globals())
