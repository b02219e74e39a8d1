"""Version 1's `tf.keras`: only what variables and `tf.layers` take from it."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait.compat.v1.keras import (
        activations as activations,
        backend as backend,
        initializers as initializers,
        losses as losses,
        regularizers as regularizers,
        utils as utils,
    )

export(globals())
