"""`tf.data.experimental`: CSV files, options, and transformations for `Dataset.apply`."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.data.csv_batches import make_csv_dataset as make_csv_dataset
    from plait._src.api.data.csv_files import CsvDataset as CsvDataset
    from plait._src.api.data.dataset import (
        AUTOTUNE as AUTOTUNE,
        INFINITE_CARDINALITY as INFINITE_CARDINALITY,
        UNKNOWN_CARDINALITY as UNKNOWN_CARDINALITY,
    )
    from plait._src.api.data.experimental import (
        Counter as Counter,
        Reducer as Reducer,
        assert_cardinality as assert_cardinality,
        bucket_by_sequence_length as bucket_by_sequence_length,
        cardinality as cardinality,
        choose_from_datasets as choose_from_datasets,
        copy_to_device as copy_to_device,
        dense_to_ragged_batch as dense_to_ragged_batch,
        dense_to_sparse_batch as dense_to_sparse_batch,
        enumerate_dataset as enumerate_dataset,
        from_list as from_list,
        get_next_as_optional as get_next_as_optional,
        get_single_element as get_single_element,
        get_structure as get_structure,
        group_by_reducer as group_by_reducer,
        group_by_window as group_by_window,
        ignore_errors as ignore_errors,
        map_and_batch as map_and_batch,
        parallel_interleave as parallel_interleave,
        prefetch_to_device as prefetch_to_device,
        rejection_resample as rejection_resample,
        sample_from_datasets as sample_from_datasets,
        scan as scan,
        shuffle_and_repeat as shuffle_and_repeat,
        take_while as take_while,
        unbatch as unbatch,
        unique as unique,
    )
    from plait._src.api.data.iterators import Optional as Optional
    from plait._src.api.data.options import (
        AutoShardPolicy as AutoShardPolicy,
        AutotuneOptions as AutotuneOptions,
        DistributeOptions as DistributeOptions,
        ExternalStatePolicy as ExternalStatePolicy,
        OptimizationOptions as OptimizationOptions,
        ThreadingOptions as ThreadingOptions,
    )
    from plait._src.api.data.record_files import (
        TFRecordWriter as TFRecordWriter,
        make_batched_features_dataset as make_batched_features_dataset,
        parse_example_dataset as parse_example_dataset,
    )
    from plait._src.api.data.stored import load as load, save as save
    from plait._src.api.data.tables import (
        DatasetInitializer as DatasetInitializer,
        index_table_from_dataset as index_table_from_dataset,
        table_from_dataset as table_from_dataset,
    )

export(globals())
