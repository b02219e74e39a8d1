"""`tf.contrib.losses.metric_learning`."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.contrib.metric_learning import (
        contrastive_loss as contrastive_loss,
        lifted_struct_loss as lifted_struct_loss,
        npairs_loss as npairs_loss,
        triplet_semihard_loss as triplet_semihard_loss,
    )

export(globals())
