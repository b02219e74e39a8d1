"""`tf.contrib.cudnn_rnn`: the cells that run on a CPU."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.contrib.rnn.cudnn import (
        CudnnCompatibleGRUCell as CudnnCompatibleGRUCell,
        CudnnCompatibleLSTMCell as CudnnCompatibleLSTMCell,
    )

export(globals())
