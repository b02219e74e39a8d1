"""`tf.data.experimental`: CSV files, options and older spellings."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.data.csv_files import CsvDataset as CsvDataset
    from plait._src.api.data.dataset import (
        AUTOTUNE as AUTOTUNE,
        INFINITE_CARDINALITY as INFINITE_CARDINALITY,
        UNKNOWN_CARDINALITY as UNKNOWN_CARDINALITY,
        cardinality as cardinality,
    )
    from plait._src.api.data.iterators import Optional as Optional
    from plait._src.api.data.options import (
        AutoShardPolicy as AutoShardPolicy,
        AutotuneOptions as AutotuneOptions,
        DistributeOptions as DistributeOptions,
        OptimizationOptions as OptimizationOptions,
        ThreadingOptions as ThreadingOptions,
    )

export(globals())
