"""`tf.lookup.experimental`: tables whose entries come and go."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.mutable_tables import (
        DenseHashTable as DenseHashTable,
        MutableHashTable as MutableHashTable,
    )

export(globals())
