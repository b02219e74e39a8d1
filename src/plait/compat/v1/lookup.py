"""Version 1's `tf.lookup`: tables that are filled once."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.lookup import (
        KeyValueTensorInitializer as KeyValueTensorInitializer,
        StaticHashTable as StaticHashTable,
        StaticVocabularyTable as StaticVocabularyTable,
        TextFileIndex as TextFileIndex,
        TextFileInitializer as TextFileInitializer,
    )
    from plait.lookup import experimental as experimental

export(globals())
