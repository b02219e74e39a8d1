"""`tf.contrib.seq2seq`: decoding in a loop, attention and beam search."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.contrib.seq2seq.attention import (
        AttentionMechanism as AttentionMechanism,
        BahdanauAttention as BahdanauAttention,
        LuongAttention as LuongAttention,
        hardmax as hardmax,
    )
    from plait._src.api.contrib.seq2seq.attention_wrapper import (
        AttentionWrapper as AttentionWrapper,
        AttentionWrapperState as AttentionWrapperState,
    )
    from plait._src.api.contrib.seq2seq.beam_search import (
        BeamSearchDecoder as BeamSearchDecoder,
        BeamSearchDecoderOutput as BeamSearchDecoderOutput,
        BeamSearchDecoderState as BeamSearchDecoderState,
        FinalBeamSearchDecoderOutput as FinalBeamSearchDecoderOutput,
        gather_tree as gather_tree,
        tile_batch as tile_batch,
    )
    from plait._src.api.contrib.seq2seq.decoders import (
        BasicDecoder as BasicDecoder,
        BasicDecoderOutput as BasicDecoderOutput,
        Decoder as Decoder,
        dynamic_decode as dynamic_decode,
    )
    from plait._src.api.contrib.seq2seq.feeding import (
        CustomHelper as CustomHelper,
        GreedyEmbeddingHelper as GreedyEmbeddingHelper,
        Helper as Helper,
        InferenceHelper as InferenceHelper,
        SampleEmbeddingHelper as SampleEmbeddingHelper,
        ScheduledEmbeddingTrainingHelper as ScheduledEmbeddingTrainingHelper,
        ScheduledOutputTrainingHelper as ScheduledOutputTrainingHelper,
        TrainingHelper as TrainingHelper,
    )
    from plait._src.api.contrib.seq2seq.losses import (
        sequence_loss as sequence_loss,
    )
    from plait._src.api.contrib.seq2seq.monotonic import (
        BahdanauMonotonicAttention as BahdanauMonotonicAttention,
        LuongMonotonicAttention as LuongMonotonicAttention,
        monotonic_attention as monotonic_attention,
        safe_cumprod as safe_cumprod,
    )

export(globals())
