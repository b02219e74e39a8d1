"""`tf.contrib.rnn`: recurrent cells, and functions that run them."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.contrib.rnn.blocks import (
        FusedRNNCell as FusedRNNCell,
        FusedRNNCellAdaptor as FusedRNNCellAdaptor,
        GRUBlockCell as GRUBlockCell,
        GRUBlockCellV2 as GRUBlockCellV2,
        LSTMBlockCell as LSTMBlockCell,
        LSTMBlockFusedCell as LSTMBlockFusedCell,
        TimeReversedFusedRNN as TimeReversedFusedRNN,
    )
    from plait._src.api.contrib.rnn.cells import (
        Conv1DLSTMCell as Conv1DLSTMCell,
        Conv2DLSTMCell as Conv2DLSTMCell,
        Conv3DLSTMCell as Conv3DLSTMCell,
        ConvLSTMCell as ConvLSTMCell,
        CoupledInputForgetGateLSTMCell as CoupledInputForgetGateLSTMCell,
        IndRNNCell as IndRNNCell,
        LayerNormBasicLSTMCell as LayerNormBasicLSTMCell,
        NASCell as NASCell,
        SRUCell as SRUCell,
        UGRNNCell as UGRNNCell,
    )
    from plait._src.api.contrib.rnn.stacks import (
        stack_bidirectional_dynamic_rnn as stack_bidirectional_dynamic_rnn,
        stack_bidirectional_rnn as stack_bidirectional_rnn,
    )
    from plait._src.api.contrib.rnn.wrappers import (
        AttentionCellWrapper as AttentionCellWrapper,
        CompiledWrapper as CompiledWrapper,
        EmbeddingWrapper as EmbeddingWrapper,
        HighwayWrapper as HighwayWrapper,
        InputProjectionWrapper as InputProjectionWrapper,
        OutputProjectionWrapper as OutputProjectionWrapper,
    )
    from plait._src.api.v1.rnn_cells import (
        BasicLSTMCell as BasicLSTMCell,
        BasicRNNCell as BasicRNNCell,
        GRUCell as GRUCell,
        LayerRNNCell as LayerRNNCell,
        LSTMCell as LSTMCell,
        LSTMStateTuple as LSTMStateTuple,
        RNNCell as RNNCell,
    )
    from plait._src.api.v1.rnn_steps import (
        best_effort_input_batch_size as best_effort_input_batch_size,
        transpose_batch_time as transpose_batch_time,
    )
    from plait._src.api.v1.rnn_wrappers import (
        DeviceWrapper as DeviceWrapper,
        DropoutWrapper as DropoutWrapper,
        MultiRNNCell as MultiRNNCell,
        ResidualWrapper as ResidualWrapper,
    )
    from plait._src.api.v1.static_rnn import (
        static_bidirectional_rnn as static_bidirectional_rnn,
        static_rnn as static_rnn,
        static_state_saving_rnn as static_state_saving_rnn,
    )

export(globals())
