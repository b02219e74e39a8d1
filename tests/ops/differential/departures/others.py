"""Departures of the ops on images, matrices, signals, random numbers and text."""

import numpy as np

import plait
from tests.ops.differential.departures.general import raises
from tests.ops.differential.outcomes import Raised

CONVOLUTIONS = ("Conv2D", "DepthwiseConv2dNative")
REAL_TRANSFORMS = ("RFFT", "IRFFT")


def _of(difference, *prefixes):
    return difference.case.op.startswith(prefixes)


def _gives_values(difference):
    return not isinstance(difference.actual, Raised)


def _both_give_values(difference):
    return _gives_values(difference) and not isinstance(difference.expected, Raised)


def _arrays(difference):
    return [x for x in difference.case.inputs.values() if isinstance(x, np.ndarray)]


def _has_empty_input(difference):
    return any(x.size == 0 for x in _arrays(difference))


def _close(expected, actual, share):
    """Whether each array is within this share of its largest finite element."""
    for wanted, got in zip(expected, actual, strict=True):
        if wanted is None or got is None:
            if wanted is not got:
                return False
            continue
        if (wanted.dtype, wanted.shape) != (got.dtype, got.shape):
            return False
        wanted, got = wanted.astype(np.complex128), got.astype(np.complex128)
        allowed = share * np.abs(wanted[np.isfinite(wanted)]).max(initial=1)
        if not np.isclose(wanted, got, 0, allowed, equal_nan=True).all():
            return False
    return True


def _shape(case, name):
    """That of a convolution's input or filter, which its transposes are only told."""
    return case.inputs[name].shape if name in case.inputs else tuple(case.inputs[f"{name}_sizes"])


def _is_grouped(case):
    return case.op.startswith("Conv2D") and _shape(case, "input")[-1] != _shape(case, "filter")[2]


def more_windows(difference):
    """Convolutions and pools take the channels first, dilations and unequal strides, and grouped
    convolutions have gradients, where TensorFlow's CPU kernels refuse them."""
    attributes, is_transposed = difference.case.attributes, "Backprop" in difference.case.op
    return (
        _of(difference, *CONVOLUTIONS, "MaxPool", "AvgPool")
        and raises(difference.expected, "InvalidArgumentError", "UnimplementedError")
        and _gives_values(difference)
        and (
            attributes.get("data_format", "").startswith("NC")
            or (_is_grouped(difference.case) and (difference.of_gradients or is_transposed))
            or max(attributes.get("dilations", [1])) > 1
            or (_of(difference, "Depthwise") and len(set(attributes["strides"][1:3])) > 1)
        )
    )


def removed_exponential(difference):
    """`tf.raw_ops.MatrixExponential` works, though TensorFlow has withdrawn it."""
    return _of(difference, "MatrixExponential") and raises(
        difference.expected, "UnimplementedError", "NotImplementedError"
    )


def more_gradients(difference):
    """Fourier transforms that crop or have three axes, `lstsq` with `fast=False`, a full `svd` of
    open sizes, float16 gamma draws, resizing in any float type, and the gradients of resizing all
    have gradients, which TensorFlow lacks."""
    if not (difference.of_gradients and _gives_values(difference)):
        return False
    inputs, expected = difference.case.inputs, difference.expected
    if _of(difference, *REAL_TRANSFORMS):
        lengths = inputs["fft_length"].tolist()
        lengths[-1] = lengths[-1] // 2 + 1 if _of(difference, "IRFFT") else lengths[-1]
        return len(lengths) == 3 or list(inputs["input"].shape[-len(lengths) :]) != lengths
    if _of(difference, "MatrixSolveLs"):
        return raises(expected, "ValueError") and not difference.case.attributes.get("fast", True)
    if _of(difference, "StatelessRandomGamma"):
        return isinstance(expected, Raised) and inputs["alpha"].dtype == np.float16
    if _of(difference, "Svd"):
        return raises(expected, "NotImplementedError") and difference.mode != "eager"
    if difference.case.op == "ScaleAndTranslate":
        return isinstance(expected, Raised) and inputs["images"].dtype != np.float32
    return _of(difference, "Resize", "ScaleAndTranslateGrad", "CropAndResizeGradImage") and (
        raises(expected, "LookupError") or all(x is None for x in expected)
    )


def gradient_of_a_choice(difference):
    """Choosing or drawing boxes and parsing CSV give `None` for a gradient, not a `LookupError`."""
    return (
        _of(
            difference, "NonMax", "CombinedNonMax", "StatelessSampleDistorted", "DecodeCSV", "DrawB"
        )
        and raises(difference.expected, "LookupError")
        and all(x is None for x in difference.actual)
    )


def cross_entropy_gradient(difference):
    """The gradient of the `SoftmaxCrossEntropyWithLogits` op has the shapes of inputs that were
    broadcast, and counts the labels' part in the op's second output."""
    if not (difference.case.op == "SoftmaxCrossEntropyWithLogits" and difference.of_gradients):
        return False
    features, labels = _arrays(difference)
    if features.shape != np.broadcast_shapes(features.shape, labels.shape):
        return _gives_values(difference)
    share = 1e-5 if features.itemsize > 2 else 8e-2
    return _both_give_values(difference) and _close(
        difference.expected[:1], difference.actual[:1], share
    )


def nothing_to_read(difference):
    """Convolutions, pools, patches, batch normalization, least squares and Fourier transforms of
    empty inputs give zeros, where TensorFlow leaves the result unset or fails in the gradient."""
    return (
        _of(
            difference,
            *(*CONVOLUTIONS, *REAL_TRANSFORMS),
            *("MaxPool", "FusedBatchNorm", "ExtractImagePatches", "MatrixSolveLs"),
        )
        and _gives_values(difference)
        and (difference.of_gradients or _both_give_values(difference))
        and (_has_empty_input(difference) or _gives_nothing(difference.case))
        and not any(x is not None and x.any() for x in difference.actual)
    )


def _gives_nothing(case):
    if case.op not in ("MaxPool", *CONVOLUTIONS):
        return False
    return getattr(plait.raw_ops, case.op)(**case.inputs, **case.attributes).numpy().size == 0


def unset_outputs(difference):
    """Outputs that TensorFlow leaves unset have values: the spare ones of fused batch
    normalization, and the vectors that a decomposition was told not to compute."""
    attributes = difference.case.attributes
    if difference.of_gradients or difference.mode != "eager" or not _both_give_values(difference):
        return False
    if _of(difference, "FusedBatchNorm"):
        # TensorFlow reports NaN as the statistics of nothing, even where they were given.
        count = 1 if _has_empty_input(difference) else 3
        if attributes.get("is_training", True) and not _has_empty_input(difference):
            return False
    elif attributes.get("compute_uv") is False or attributes.get("compute_v") is False:
        count = 1
    else:
        return False
    share = 1e-5 if difference.actual[0].itemsize > 2 else 1e-2
    return _close(difference.expected[:count], difference.actual[:count], share)


def eigenvector_signs(difference):
    """An eigenvector or singular vector may have another sign or phase, and its gradient with it,
    and `eig` may give its eigenvalues in another order."""
    attributes = difference.case.attributes
    if not (_of(difference, "Eig", "SelfAdjointEig", "Svd") and _both_give_values(difference)):
        return False
    if not attributes.get("compute_v", attributes.get("compute_uv", True)):
        return False
    if difference.of_gradients:
        return True
    (values, *bases), (our_values, *ours) = difference.expected, difference.actual
    if difference.case.op == "Eig" and values.size:
        order = np.abs(values[..., None] - our_values[..., None, :]).argmin(-1)
        our_values = np.take_along_axis(our_values, order, -1)
        ours = [np.take_along_axis(ours[0], order[..., None, :], -1)]
    pairs = zip(ours, bases, strict=True)
    turned = [our * (our.conj() * basis).sum(-2, keepdims=True) for our, basis in pairs]
    return _close([values, *bases], [our_values, *turned], 1e-4)


def spread_of_nan(difference):
    """With infinities or NaN in the input, other elements may be NaN than in TensorFlow after a
    convolution, max pool, bicubic resize, colour conversion, box operation or matrix
    factorization, and another set of such matrices and boxes is refused."""
    if not (_gives_values(difference) or raises(difference.actual, "InvalidArgumentError")):
        return False
    return _of(
        difference,
        *(*CONVOLUTIONS, "MaxPool", "ResizeBicubic", "RGBToHSV", "AdjustHue", "AdjustSaturation"),
        *("CombinedNonMaxSuppression", "CropAndResizeGradBoxes", "Cholesky", "Lu", "Qr", "Svd"),
        *("MatrixSolve", "MatrixTriangularSolve", "MatrixInverse", "MatrixDeterminant"),
        "LogMatrixDeterminant",
    ) and any(not np.isfinite(x).all() for x in _arrays(difference))


def other_maxima(difference):
    """The gradient ops of `MaxPool` need `orig_output` to be the pool of `orig_input`."""
    case = difference.case
    pool, is_gradient, _ = case.op.partition("Grad")
    if not (pool in ("MaxPool", "MaxPool3D") and is_gradient and _both_give_values(difference)):
        return False
    image = case.inputs["orig_input"].astype(np.float64)
    pooled = getattr(plait.raw_ops, pool)(input=image, **case.attributes).numpy()
    return not np.array_equal(pooled, case.inputs["orig_output"].astype(np.float64))


def rounded_gradients(difference):
    """Resizing's gradients are summed in float32, and so are convolutions of 16-bit floats."""
    if not _both_give_values(difference):
        return False
    names = {x.dtype.name for x in _arrays(difference)}
    if _of(difference, *CONVOLUTIONS) and names & {"float16", "bfloat16"}:
        return _close(difference.expected, difference.actual, 4e-2)
    return (
        _of(difference, "ResizeBi", "ScaleAndTranslate", "CropAndResize")
        and "float64" in names
        and _close(difference.expected, difference.actual, 1e-6)
    )


def malformed_operands(difference):
    """Some operands that TensorFlow lets through are refused: images without channels, a filter
    that is empty or exceeds the image by more than a stride, an `fft_length` of 0, a diagonal's
    padding that is no scalar, a rank that contradicts `data_format`, an empty random shape that
    does not end with that of the parameters, and a gradient of pooling or resizing whose shape the
    forward op cannot give."""
    if not raises(difference.actual, "InvalidArgumentError", "ValueError"):
        return False
    if _of(difference, "Resize", "ScaleAndTranslate") and difference.of_gradients:
        return "grads" in difference.case.inputs and not difference.case.inputs["grads"].shape[-1]
    if isinstance(difference.expected, Raised) and not raises(difference.expected, "InternalError"):
        return False
    inputs, attributes = difference.case.inputs, difference.case.attributes
    if _of(difference, *CONVOLUTIONS):
        sizes = *_shape(difference.case, "filter"), _shape(difference.case, "input")[-1]
        return 0 in sizes or "cannot fit" in difference.actual[-1]
    if _of(difference, *REAL_TRANSFORMS):
        return 0 in inputs["fft_length"]
    if _of(difference, "MatrixDiagPartV3"):
        return inputs["padding_value"].ndim > 0
    if _of(difference, "FusedBatchNorm"):
        return inputs["x"].ndim != len(attributes.get("data_format", "NHWC"))
    if _of(difference, "ResizeNearestNeighborGrad", "ScaleAndTranslateGrad"):
        return _has_empty_input(difference)
    if _of(difference, "StatelessRandomGamma", "StatelessRandomPoisson"):
        return 0 in inputs["shape"]
    return _of(difference, "AvgPoolGrad", "AvgPool3DGrad")


def open_diagonals(difference):
    """A band of diagonals that does not fit matrices of open sizes fails on running, where
    TensorFlow refuses the open sizes while tracing."""
    return (
        _of(difference, "MatrixDiagV3", "MatrixSetDiagV3")
        and difference.mode == "open"
        and raises(difference.expected, "ValueError")
        and raises(difference.actual, "InvalidArgumentError")
    )


def other_truncated_normals(difference):
    """`stateless_parameterized_truncated_normal` draws other numbers from a seed than TensorFlow
    does, from the same distribution."""
    return _of(difference, "StatelessParameterizedTruncatedNormal") and _both_give_values(
        difference
    )


def impossible_distributions(difference):
    """Gamma, Poisson and binomial draws with infinite or NaN parameters, and their gradients, are
    other meaningless numbers than TensorFlow's."""
    kinds = "RandomGammaGrad", "StatelessRandomGamma", "StatelessRandomPoisson"
    return (
        _of(difference, *kinds, "StatelessRandomBinomial")
        and _both_give_values(difference)
        and any(not np.isfinite(x).all() for x in _arrays(difference))
    )


def open_shuffles(difference):
    """An `index_shuffle` of open sizes that cannot work fails on running, where TensorFlow raises
    a `ValueError` while tracing, and one of no indices works."""
    if not _of(difference, "RandomIndexShuffle"):
        return False
    if _gives_values(difference):
        return difference.case.inputs["index"].size == 0
    return (
        difference.mode != "eager"
        and raises(difference.expected, "ValueError")
        and raises(difference.actual, "InvalidArgumentError")
    )


def joining_a_missing_axis(difference):
    """`reduce_join` along an axis that is not there is an `OutOfRangeError` on running, where
    TensorFlow may raise a `ValueError` while tracing."""
    return (
        _of(difference, "ReduceJoin")
        and raises(difference.expected, "ValueError")
        and raises(difference.actual, "OutOfRangeError")
    )


def empty_booleans(difference):
    """An empty boolean tensor prints as `[]`, like any other."""
    return _of(difference, "StringFormat") and any(
        x.dtype == bool and not x.size for x in difference.case.inputs["inputs"]
    )


def more_for_rare_ops(difference):
    """`max_pool3d` takes float64. `lrn` and `dilation2d` have second derivatives, and
    `isotonic_regression` has a gradient at every rank."""
    case, expected = difference.case, difference.expected
    if case.op in ("MaxPool3D", "MaxPool3DGrad"):
        return any(x.dtype == np.float64 for x in _arrays(difference))
    if not (difference.of_gradients and _gives_values(difference)):
        return False
    if case.op == "IsotonicRegression":
        return case.inputs["input"].ndim != 2 or _has_empty_input(difference)
    return _of(difference, "LRNGrad", "Dilation2DBackprop") and raises(expected, "LookupError")


def rare_ops_at_their_edges(difference):
    """CTC, `conv3d`, `lrn` and `dilation2d` may spread infinities and NaN otherwise, and a window
    of `dilation2d` that holds only padding passes on no gradient."""
    if not _both_give_values(difference):
        return False
    case = difference.case
    if _of(difference, "CTC", "Conv3D", "LRN", "Dilation2D") and any(
        not np.isfinite(x).all() for x in _arrays(difference)
    ):
        return True
    if not _of(difference, "Dilation2D") or (case.op == "Dilation2D") != difference.of_gradients:
        return False
    zeros = {name: np.zeros(case.inputs[name].shape) for name in ("input", "filter")}
    return plait.raw_ops.Dilation2D(**zeros, **case.attributes).numpy().any()


def exact_ctc(difference):
    """The CTC loss of float64 logits has all its digits, where TensorFlow's has about eight."""
    return (
        difference.case.op == "CTCLoss"
        and difference.case.inputs["inputs"].dtype == np.float64
        and _both_give_values(difference)
        and _close(difference.expected, difference.actual, 1e-6)
    )


def malformed_for_rare_ops(difference):
    """CTC logits with no classes, an empty filter of `dilation2d` and stray indices of
    `edit_distance` are an `InvalidArgumentError`. `MaxPool3DGradGrad` takes empty input."""
    case, actual = difference.case, difference.actual
    if case.op == "MaxPool3DGradGrad":
        return _has_empty_input(difference) and _gives_values(difference)
    if not raises(actual, "InvalidArgumentError", "ValueError"):
        return False
    if _of(difference, "Dilation2D"):
        return case.inputs["filter"].size == 0
    if case.op == "EditDistance":
        return raises(difference.expected, "InternalError")
    return case.op == "CTCLoss" and case.inputs["inputs"].shape[-1] == 0


def exact_matrix_gradients(difference):
    """`sqrtm` and the tridiagonal and banded solves conjugate their complex gradients as other ops
    do, and they and `logm` have gradients where TensorFlow's are missing or fail."""
    return (
        _of(difference, "TridiagonalSolve", "Banded", "MatrixSquareRoot", "MatrixLogarithm")
        and difference.of_gradients
        and _gives_values(difference)
        and (
            raises(difference.expected, "InvalidArgumentError", "LookupError")
            or any(x.dtype.kind == "c" for x in _arrays(difference))
        )
    )


def edges_of_bands(difference):
    """`banded_triangular_solve` takes empty inputs, and the unused corners of a tridiagonal matrix
    have a gradient of 0 even where the solution is NaN."""
    if _of(difference, "Banded") and raises(difference.expected, "InvalidArgumentError"):
        return _has_empty_input(difference) and _gives_values(difference)
    return (
        _of(difference, "TridiagonalSolve")
        and difference.of_gradients
        and _both_give_values(difference)
        and np.isnan(difference.expected[0]).any()
        and _close(
            *(
                [np.nan_to_num(x) for x in side]
                for side in (difference.expected, difference.actual)
            ),
            1e-4,
        )
    )


def too_many_segment_axes(difference):
    """Joining strings by ids with more axes than they have is an `InvalidArgumentError`."""
    return (
        _of(difference, "UnsortedSegmentJoin")
        and raises(difference.expected, "OutOfRangeError")
        and raises(difference.actual, "InvalidArgumentError")
    )


def swapped_gates(difference):
    """`BlockLSTMV2` has its true gradient, where TensorFlow's swaps two gates."""
    is_v2 = difference.case.op == "BlockLSTMV2"
    return is_v2 and difference.of_gradients and _both_give_values(difference)


def no_lstm_steps(difference):
    """A block LSTM of no steps or no examples gives zeros, where TensorFlow leaves results unset,
    and its gradient ops check the shape of the weights."""
    if not _of(difference, "BlockLSTM"):
        return False
    if _of(difference, "BlockLSTMGrad") and raises(difference.actual, "InvalidArgumentError"):
        return "`w`" in difference.actual[-1]
    is_idle = _has_empty_input(difference) or difference.case.inputs["seq_len_max"] == 0
    return is_idle and _both_give_values(difference)


def only_on_a_gpu(difference):
    """`CudnnRNN` is a `NotFoundError` in every mode, and TensorFlow's only eagerly."""
    return difference.case.op == "CudnnRNN" and raises(difference.actual, "NotFoundError")


def missing_gradients(difference):
    """The `Einsum` of a file has no gradient for `...` of unknown rank."""
    is_refused = raises(difference.actual, "LookupError", "NotImplementedError")
    return _of(difference, "Einsum") and difference.of_gradients and is_refused


def transforms_without_numbers(difference):
    """`ImageProjectiveTransformV2` and `V3` give the fill value where a transform gives NaN or an
    infinity, and the gradient of such a transform may be an error. bfloat16 images have one."""
    label = difference.case.label
    is_odd = "awkward" in label or ("bfloat16" in label and difference.of_gradients)
    return _of(difference, "ImageProjectiveTransform") and is_odd


def malformed_partitions(difference):
    """The `Ragged` ops refuse partitions of the wrong rank, or unfit for the values."""
    is_refused = raises(difference.actual, "InvalidArgumentError", "ValueError")
    is_changed = not difference.case.label.endswith("as given")
    return _of(difference, "Ragged") and is_changed and is_refused


def spectrogram_of_nan(difference):
    """A spectrogram of infinite samples may be NaN in other places than TensorFlow's."""
    if difference.case.op != "AudioSpectrogram" or not _both_give_values(difference):
        return False
    return not np.isfinite(difference.case.inputs["input"]).all()


DEPARTURES = [
    too_many_segment_axes,
    exact_matrix_gradients,
    edges_of_bands,
    more_for_rare_ops,
    rare_ops_at_their_edges,
    exact_ctc,
    malformed_for_rare_ops,
    more_windows,
    removed_exponential,
    more_gradients,
    gradient_of_a_choice,
    cross_entropy_gradient,
    nothing_to_read,
    unset_outputs,
    eigenvector_signs,
    other_maxima,
    rounded_gradients,
    malformed_operands,
    spread_of_nan,
    open_diagonals,
    other_truncated_normals,
    impossible_distributions,
    open_shuffles,
    joining_a_missing_axis,
    empty_booleans,
    swapped_gates,
    no_lstm_steps,
    only_on_a_gpu,
    missing_gradients,
    malformed_partitions,
    transforms_without_numbers,
    spectrogram_of_nan,
]
