"""`tf.nn.experimental`: dropout with other sources of random numbers."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.nn import (
        general_dropout as general_dropout,
        stateless_dropout as stateless_dropout,
    )

export(globals())
