"""`tf.contrib.losses`."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.contrib.losses import (
        absolute_difference as absolute_difference,
        compute_weighted_loss as compute_weighted_loss,
        cosine_distance as cosine_distance,
        get_total_loss as get_total_loss,
        hinge_loss as hinge_loss,
        log_loss as log_loss,
        mean_pairwise_squared_error as mean_pairwise_squared_error,
        mean_squared_error as mean_squared_error,
        sigmoid_cross_entropy as sigmoid_cross_entropy,
        softmax_cross_entropy as softmax_cross_entropy,
        sparse_softmax_cross_entropy as sparse_softmax_cross_entropy,
    )
    from plait._src.api.v1.losses import (
        add_loss as add_loss,
        get_losses as get_losses,
        get_regularization_losses as get_regularization_losses,
    )
    from plait.compat.v1.contrib.losses import metric_learning as metric_learning

export(globals())
