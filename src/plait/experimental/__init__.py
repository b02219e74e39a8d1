"""`tf.experimental`."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.data.iterators import Optional as Optional
    from plait._src.frontend.row_partitions import RowPartition as RowPartition
    from plait.experimental import dlpack as dlpack, numpy as numpy

export(globals())
