"""`tf.contrib.layers`: fully connected layers."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.v1.contrib import (
        fully_connected as fully_connected,
        l1_regularizer as l1_regularizer,
        l2_regularizer as l2_regularizer,
        linear as linear,
        xavier_initializer as xavier_initializer,
    )

export(globals())
