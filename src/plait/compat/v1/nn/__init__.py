"""Version 1's `tf.nn`: the operations of neural networks."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.alignments import (
        collapse_repeated as collapse_repeated,
        ctc_beam_search_decoder as ctc_beam_search_decoder_v2,
        ctc_greedy_decoder as ctc_greedy_decoder,
        ctc_loss as ctc_loss_v2,
        ctc_unique_labels as ctc_unique_labels,
    )
    from plait._src.api.candidates import (
        all_candidate_sampler as all_candidate_sampler,
        compute_accidental_hits as compute_accidental_hits,
        fixed_unigram_candidate_sampler as fixed_unigram_candidate_sampler,
        learned_unigram_candidate_sampler as learned_unigram_candidate_sampler,
        log_uniform_candidate_sampler as log_uniform_candidate_sampler,
        uniform_candidate_sampler as uniform_candidate_sampler,
    )
    from plait._src.api.convolution import (
        atrous_conv2d as atrous_conv2d,
        atrous_conv2d_transpose as atrous_conv2d_transpose,
        avg_pool1d as avg_pool1d,
        conv1d_transpose as conv1d_transpose,
        conv_transpose as conv_transpose,
        max_pool1d as max_pool1d,
        max_pool2d as max_pool2d,
    )
    from plait._src.api.convolution_parts import (
        depthwise_conv2d_backprop_filter as depthwise_conv2d_backprop_filter,
        depthwise_conv2d_backprop_filter as depthwise_conv2d_native_backprop_filter,
        depthwise_conv2d_backprop_input as depthwise_conv2d_backprop_input,
        depthwise_conv2d_backprop_input as depthwise_conv2d_native_backprop_input,
        with_space_to_batch as with_space_to_batch,
    )
    from plait._src.api.losses import (
        compute_average_loss as compute_average_loss,
        l2_loss as l2_loss,
        log_poisson_loss as log_poisson_loss,
        scale_regularization_loss as scale_regularization_loss,
    )
    from plait._src.api.nn import (
        batch_normalization as batch_normalization,
        bias_add as bias_add,
        elu as elu,
        leaky_relu as leaky_relu,
        local_response_normalization as local_response_normalization,
        local_response_normalization as lrn,
        normalize_moments as normalize_moments,
        relu as relu,
        relu6 as relu6,
        selu as selu,
        softplus as softplus,
        softsign as softsign,
        swish as swish,
        zero_fraction as zero_fraction,
    )
    from plait._src.api.reductions import l2_normalize as l2_normalize
    from plait._src.api.transcendental import sigmoid as sigmoid, tanh as tanh
    from plait._src.api.v1.counting import in_top_k as in_top_k, space_to_batch as space_to_batch
    from plait._src.api.v1.ctc import (
        ctc_beam_search_decoder as ctc_beam_search_decoder,
        ctc_loss as ctc_loss,
    )
    from plait._src.api.v1.dynamic_rnn import (
        bidirectional_dynamic_rnn as bidirectional_dynamic_rnn,
        dynamic_rnn as dynamic_rnn,
        raw_rnn as raw_rnn,
    )
    from plait._src.api.v1.embeddings import (
        embedding_lookup as embedding_lookup,
        embedding_lookup_sparse as embedding_lookup_sparse,
        nce_loss as nce_loss,
        safe_embedding_lookup_sparse as safe_embedding_lookup_sparse,
        sampled_softmax_loss as sampled_softmax_loss,
    )
    from plait._src.api.v1.nn import (
        batch_norm_with_global_normalization as batch_norm_with_global_normalization,
        crelu as crelu,
        dropout as dropout,
        fused_batch_norm as fused_batch_norm,
        log_softmax as log_softmax,
        moments as moments,
        relu_layer as relu_layer,
        sigmoid_cross_entropy_with_logits as sigmoid_cross_entropy_with_logits,
        softmax as softmax,
        softmax_cross_entropy_with_logits as softmax_cross_entropy_with_logits,
        softmax_cross_entropy_with_logits_v2 as softmax_cross_entropy_with_logits_v2,
        sparse_softmax_cross_entropy_with_logits as sparse_softmax_cross_entropy_with_logits,
        sufficient_statistics as sufficient_statistics,
        top_k as top_k,
        weighted_cross_entropy_with_logits as weighted_cross_entropy_with_logits,
        weighted_moments as weighted_moments,
        xw_plus_b as xw_plus_b,
    )
    from plait._src.api.v1.nn_convolutions import (
        conv1d as conv1d,
        conv2d as conv2d,
        conv2d_backprop_filter as conv2d_backprop_filter,
        conv2d_backprop_input as conv2d_backprop_input,
        conv2d_transpose as conv2d_transpose,
        conv3d as conv3d,
        conv3d_backprop_filter as conv3d_backprop_filter,
        conv3d_backprop_filter as conv3d_backprop_filter_v2,
        conv3d_transpose as conv3d_transpose,
        convolution as convolution,
        depthwise_conv2d as depthwise_conv2d,
        depthwise_conv2d_native as depthwise_conv2d_native,
        separable_conv2d as separable_conv2d,
    )
    from plait._src.api.v1.nn_pools import (
        avg_pool as avg_pool,
        avg_pool as avg_pool2d,
        avg_pool_v2 as avg_pool_v2,
        dilation2d as dilation2d,
        erosion2d as erosion2d,
        fractional_avg_pool as fractional_avg_pool,
        fractional_max_pool as fractional_max_pool,
        max_pool as max_pool,
        max_pool_v2 as max_pool_v2,
        max_pool_with_argmax as max_pool_with_argmax,
        pool as pool,
    )
    from plait._src.api.v1.pixel_blocks import (
        depth_to_space as depth_to_space,
        space_to_depth as space_to_depth,
    )
    from plait._src.api.v1.static_rnn import (
        static_bidirectional_rnn as static_bidirectional_rnn,
        static_rnn as static_rnn,
        static_state_saving_rnn as static_state_saving_rnn,
    )
    from plait._src.api.volumes import avg_pool3d as avg_pool3d, max_pool3d as max_pool3d
    from plait.compat.v1.nn import rnn_cell as rnn_cell
    from plait.nn import experimental as experimental

export(globals())
