"""`tf.data`: input pipelines."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.data.dataset import (
        AUTOTUNE as AUTOTUNE,
        INFINITE_CARDINALITY as INFINITE_CARDINALITY,
        UNKNOWN_CARDINALITY as UNKNOWN_CARDINALITY,
        Dataset as Dataset,
    )
    from plait._src.api.data.iterators import (
        Iterator as Iterator,
        IteratorSpec as IteratorSpec,
        NumpyIterator as NumpyIterator,
    )
    from plait._src.api.data.options import Options as Options, ThreadingOptions as ThreadingOptions
    from plait._src.api.data.readers import (
        FixedLengthRecordDataset as FixedLengthRecordDataset,
        TextLineDataset as TextLineDataset,
        TFRecordDataset as TFRecordDataset,
    )
    from plait._src.api.data.structure import DatasetSpec as DatasetSpec
    from plait.data import experimental as experimental

export(globals())
