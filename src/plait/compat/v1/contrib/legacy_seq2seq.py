"""`tf.contrib.legacy_seq2seq`: encoders and decoders over lists of steps."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.contrib.seq2seq.legacy_decoders import (
        attention_decoder as attention_decoder,
        embedding_attention_decoder as embedding_attention_decoder,
        embedding_rnn_decoder as embedding_rnn_decoder,
        rnn_decoder as rnn_decoder,
    )
    from plait._src.api.contrib.seq2seq.legacy_models import (
        basic_rnn_seq2seq as basic_rnn_seq2seq,
        embedding_attention_seq2seq as embedding_attention_seq2seq,
        embedding_rnn_seq2seq as embedding_rnn_seq2seq,
        embedding_tied_rnn_seq2seq as embedding_tied_rnn_seq2seq,
        one2many_rnn_seq2seq as one2many_rnn_seq2seq,
        tied_rnn_seq2seq as tied_rnn_seq2seq,
    )
    from plait._src.api.contrib.seq2seq.losses import (
        legacy_sequence_loss as sequence_loss,
        model_with_buckets as model_with_buckets,
        sequence_loss_by_example as sequence_loss_by_example,
    )

export(globals())
