"""Version 1's `tf.layers`."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.v1.layer import (
        Layer as Layer,
    )
    from plait._src.api.v1.layers import (
        Dense as Dense,
        Dropout as Dropout,
        Flatten as Flatten,
        dense as dense,
        dropout as dropout,
        flatten as flatten,
    )

export(globals())
