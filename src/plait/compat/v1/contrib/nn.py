"""`tf.contrib.nn`."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.contrib.nn import (
        alpha_dropout as alpha_dropout,
        flipped_sigmoid as deprecated_flipped_sigmoid_cross_entropy_with_logits,
        flipped_softmax as deprecated_flipped_softmax_cross_entropy_with_logits,
        flipped_sparse_softmax as deprecated_flipped_sparse_softmax_cross_entropy_with_logits,
        scaled_softplus as scaled_softplus,
    )
    from plait._src.api.convolution import conv1d_transpose as conv1d_transpose

export(globals())
