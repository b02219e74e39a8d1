"""TensorFlow 1.15's `tf.contrib`, as far as programs commonly use it."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait.compat.v1.contrib import (
        crf as crf,
        cudnn_rnn as cudnn_rnn,
        data as data,
        distributions as distributions,
        eager as eager,
        framework as framework,
        image as image,
        integrate as integrate,
        layers as layers,
        learn as learn,
        legacy_seq2seq as legacy_seq2seq,
        lookup as lookup,
        losses as losses,
        metrics as metrics,
        nn as nn,
        opt as opt,
        resampler as resampler,
        rnn as rnn,
        seq2seq as seq2seq,
        slim as slim,
        sparsemax as sparsemax,
        summary as summary,
        tensorboard as tensorboard,
        training as training,
    )

export(globals())
