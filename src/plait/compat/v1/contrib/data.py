"""`tf.contrib.data`: transformations for `Dataset.apply`."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.contrib.data import (
        assert_element_shape as assert_element_shape,
        batch_and_drop_remainder as batch_and_drop_remainder,
        padded_batch_and_drop_remainder as padded_batch_and_drop_remainder,
        read_batch_features as read_batch_features,
        reduce_dataset as reduce_dataset,
        sliding_window_batch as sliding_window_batch,
        sloppy_interleave as sloppy_interleave,
    )
    from plait._src.api.data.dataset import AUTOTUNE as AUTOTUNE
    from plait._src.api.data.experimental import (
        Reducer as Reducer,
        bucket_by_sequence_length as bucket_by_sequence_length,
        copy_to_device as copy_to_device,
        dense_to_sparse_batch as dense_to_sparse_batch,
        enumerate_dataset as enumerate_dataset,
        get_next_as_optional as get_next_as_optional,
        get_single_element as get_single_element,
        group_by_reducer as group_by_reducer,
        group_by_window as group_by_window,
        ignore_errors as ignore_errors,
        map_and_batch as map_and_batch,
        parallel_interleave as parallel_interleave,
        prefetch_to_device as prefetch_to_device,
        rejection_resample as rejection_resample,
        scan as scan,
        shuffle_and_repeat as shuffle_and_repeat,
        unbatch as unbatch,
        unique as unique,
    )
    from plait._src.api.data.iterators import Optional as Optional
    from plait._src.api.data.record_files import (
        TFRecordWriter as TFRecordWriter,
        parse_example_dataset as parse_example_dataset,
    )
    from plait._src.api.v1.inputs.datasets import (
        Counter as Counter,
        CsvDataset as CsvDataset,
        RandomDataset as RandomDataset,
        choose_from_datasets as choose_from_datasets,
        make_batched_features_dataset as make_batched_features_dataset,
        make_csv_dataset as make_csv_dataset,
        sample_from_datasets as sample_from_datasets,
    )

export(globals())
