"""Version 1's `tf.nn.rnn_cell`: recurrent cells."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.v1.rnn_cells import (
        BasicLSTMCell as BasicLSTMCell,
        BasicRNNCell as BasicRNNCell,
        GRUCell as GRUCell,
        LSTMCell as LSTMCell,
        LSTMStateTuple as LSTMStateTuple,
        RNNCell as RNNCell,
    )
    from plait._src.api.v1.rnn_wrappers import (
        DeviceWrapper as DeviceWrapper,
        DropoutWrapper as DropoutWrapper,
        MultiRNNCell as MultiRNNCell,
        ResidualWrapper as ResidualWrapper,
    )

export(globals())
