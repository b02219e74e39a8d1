"""Version 1's `tf.keras.regularizers`."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.v1.keras.regularizers import (
        L1L2 as L1L2,
        Regularizer as Regularizer,
        deserialize as deserialize,
        get as get,
        l1 as l1,
        l1_l2 as l1_l2,
        l2 as l2,
        serialize as serialize,
    )

export(globals())
