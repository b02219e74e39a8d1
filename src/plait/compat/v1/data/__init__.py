"""Version 1's `tf.data`: datasets, and iterators for sessions."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.data.dataset import (
        AUTOTUNE as AUTOTUNE,
        INFINITE_CARDINALITY as INFINITE_CARDINALITY,
        UNKNOWN_CARDINALITY as UNKNOWN_CARDINALITY,
    )
    from plait._src.api.data.iterators import NumpyIterator as NumpyIterator
    from plait._src.api.data.options import Options as Options, ThreadingOptions as ThreadingOptions
    from plait._src.api.data.structure import DatasetSpec as DatasetSpec
    from plait._src.api.v1.inputs.datasets import (
        Dataset as Dataset,
        FixedLengthRecordDataset as FixedLengthRecordDataset,
        TextLineDataset as TextLineDataset,
        TFRecordDataset as TFRecordDataset,
    )
    from plait._src.api.v1.inputs.iterators import (
        Iterator as Iterator,
        get_output_classes as get_output_classes,
        get_output_shapes as get_output_shapes,
        get_output_types as get_output_types,
        make_initializable_iterator as make_initializable_iterator,
        make_one_shot_iterator as make_one_shot_iterator,
    )
    from plait.compat.v1.data import experimental as experimental

export(globals())
