"""`tf.contrib.lookup`: hash tables, and vocabularies in them."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.contrib.lookup import (
        FastHashSpec as FastHashSpec,
        HasherSpec as HasherSpec,
        HashTable as HashTable,
        IdTableWithHashBuckets as IdTableWithHashBuckets,
        StrongHashSpec as StrongHashSpec,
        TextFileIdTableInitializer as TextFileIdTableInitializer,
        TextFileStringTableInitializer as TextFileStringTableInitializer,
        index_table_from_file as index_table_from_file,
        index_table_from_tensor as index_table_from_tensor,
        index_to_string as index_to_string,
        index_to_string_table_from_file as index_to_string_table_from_file,
        index_to_string_table_from_tensor as index_to_string_table_from_tensor,
        string_to_index as string_to_index,
        string_to_index_table_from_file as string_to_index_table_from_file,
        string_to_index_table_from_tensor as string_to_index_table_from_tensor,
    )
    from plait._src.api.lookup import (
        KeyValueTensorInitializer as KeyValueTensorInitializer,
        TextFileIndex as TextFileIndex,
        TextFileInitializer as TextFileInitializer,
    )
    from plait._src.api.mutable_tables import (
        DenseHashTable as MutableDenseHashTable,
        MutableHashTable as MutableHashTable,
    )

export(globals())
