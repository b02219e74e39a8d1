"""What TensorFlow's definitions of ops say, and plait's declarations have no place for."""

from __future__ import annotations

from plait._src.core import dtypes
from plait._src.core.dtypes import DType
from plait._src.core.registry import Op
from plait._src.core.signature import Port

# An op that is not here calls its output `y` if its inputs start with `x`, `z` if they also have
# `y` second, and else `output`. `output_names` has the rules for families.
_BACKPROPS = "x_backprop scale_backprop offset_backprop"
_OUTPUTS = {
    "AudioSpectrogram": "spectrogram",
    "DecodeWav": "audio sample_rate",
    "EncodeWav": "contents",
    "HashTable": "table_handle",
    "LookupTableFind": "values",
    "LookupTableSize": "size",
    "ParseExample": "sparse_indices sparse_values sparse_shapes dense_values",
    "ParseExampleV2": """sparse_indices sparse_values sparse_shapes dense_values ragged_values
        ragged_row_splits""",
    "ParseSequenceExampleV2": """context_sparse_indices context_sparse_values context_sparse_shapes
        context_dense_values context_ragged_values context_ragged_row_splits
        feature_list_sparse_indices feature_list_sparse_values feature_list_sparse_shapes
        feature_list_dense_values feature_list_dense_lengths feature_list_ragged_values
        feature_list_ragged_outer_splits feature_list_ragged_inner_splits""",
    "RaggedRange": "rt_nested_splits rt_dense_values",
    "RaggedTensorToSparse": "sparse_indices sparse_values sparse_dense_shape",
    "ParseSequenceExample": """context_sparse_indices context_sparse_values context_sparse_shapes
        context_dense_values feature_list_sparse_indices feature_list_sparse_values
        feature_list_sparse_shapes feature_list_dense_values feature_list_dense_lengths""",
    "ParseSingleExample": "sparse_indices sparse_values sparse_shapes dense_values",
    "ParseSingleSequenceExample": """context_sparse_indices context_sparse_values
        context_sparse_shapes context_dense_values feature_list_sparse_indices
        feature_list_sparse_values feature_list_sparse_shapes feature_list_dense_values""",
    "RaggedTensorToTensor": "result",
    **{f"ImageProjectiveTransformV{version}": "transformed_images" for version in (2, 3)},
    "HashTableV2": "table_handle",
    "LookupTableExportV2": "keys values",
    "LookupTableFindV2": "values",
    "LookupTableSizeV2": "size",
    "RngReadAndSkip": "value",
    "SparseAdd": "sum_indices sum_values sum_shape",
    "SparseAddGrad": "a_val_grad b_val_grad",
    "SparseReduceSumSparse": "output_indices output_values output_shape",
    "DenseCountSparseOutput": "output_indices output_values output_dense_shape",
    **dict.fromkeys(("SparseConcat", "SparseSplit"), "output_indices output_values output_shape"),
    **dict.fromkeys(("SparseSparseMaximum", "SparseSparseMinimum"), "output_indices output_values"),
    "RaggedFillEmptyRows": """output_value_rowids output_values empty_row_indicator
        reverse_index_map""",
    "SparseReorder": "output_indices output_values",
    "SparseReshape": "output_indices output_shape",
    "SparseTensorDenseMatMul": "product",
    "SparseToDense": "dense",
    "MutableDenseHashTableV2": "table_handle",
    "MutableHashTableV2": "table_handle",
    "MutableHashTableOfTensorsV2": "table_handle",
    "UnicodeDecode": "row_splits char_values",
    "UnicodeDecodeWithOffsets": "row_splits char_values char_to_byte_starts",
    "StringNGrams": "ngrams ngrams_splits",
    "SerializeTensor": "serialized",
    "MatchingFiles": "filenames",
    "SparseFillEmptyRows": "output_indices output_values empty_row_indicator reverse_index_map",
    "StatelessRandomGetKeyCounter": "key counter",
    **dict.fromkeys(("StringSplit", "StringSplitV2"), "indices values shape"),
    **dict.fromkeys(("BlockLSTM", "BlockLSTMV2"), "i cs f o ci co h"),
    **dict.fromkeys(
        ("BlockLSTMGrad", "BlockLSTMGradV2"),
        "x_grad cs_prev_grad h_prev_grad w_grad wci_grad wcf_grad wco_grad b_grad",
    ),
    "CudnnRNN": "output output_h output_c reserve_space",
    **{f"{kind}QueueV2": "handle" for kind in ("FIFO", "PaddingFIFO", "Priority", "RandomShuffle")},
    **{f"QueueDequeue{kind}V2": "components" for kind in ("", "Many", "UpTo")},
    "QueueIsClosedV2": "is_closed",
    "QueueSizeV2": "size",
    **{
        f"{kind}ReaderV2": "reader_handle"
        for kind in ("FixedLengthRecord", "Identity", "TFRecord", "TextLine", "WholeFile")
    },
    "ReaderNumRecordsProducedV2": "records_produced",
    "ReaderNumWorkUnitsCompletedV2": "units_completed",
    "ReaderReadUpToV2": "keys values",
    "ReaderReadV2": "key value",
    "IteratorFromStringHandleV2": "resource_handle",
    "IteratorGetNext": "components",
    "IteratorToStringHandle": "string_handle",
    "IteratorV2": "handle",
    "DeserializeManySparse": "sparse_indices sparse_values sparse_shape",
    "SerializeManySparse": "serialized_sparse",
    "SerializeSparse": "serialized_sparse",
    "AddN": "sum",
    "BroadcastArgs": "r0",
    "BroadcastGradientArgs": "r0 r1",
    "ConcatOffset": "offset",
    "FusedBatchNormGrad": f"{_BACKPROPS} reserve_space_3 reserve_space_4",
    "FusedBatchNormGradV3": f"{_BACKPROPS} reserve_space_4 reserve_space_5",
    "Cross": "product",
    "ComputeAccidentalHits": "indices ids weights",
    **dict.fromkeys(
        ("LogUniformCandidateSampler", "UniformCandidateSampler"),
        "sampled_candidates true_expected_count sampled_expected_count",
    ),
    **dict.fromkeys(
        ("AllCandidateSampler", "FixedUnigramCandidateSampler", "LearnedUnigramCandidateSampler"),
        "sampled_candidates true_expected_count sampled_expected_count",
    ),
    "CTCGreedyDecoder": "decoded_indices decoded_values decoded_shape log_probability",
    "CTCLoss": "loss gradient",
    "DenseToDenseSetOperation": "result_indices result_values result_shape",
    **dict.fromkeys(("DecodeAndCropJpeg", "DecodeWebP"), "image"),
    "Dilation2DBackpropFilter": "filter_backprop",
    "Dilation2DBackpropInput": "in_backprop",
    **dict.fromkeys(("ExtractGlimpse", "ExtractGlimpseV2"), "glimpse"),
    "Fingerprint": "fingerprint",
    "ExtractJpegShape": "image_shape",
    "ExtractVolumePatches": "patches",
    "IsotonicRegression": "output segments",
    "MaxPoolWithArgmax": "output argmax",
    "NonMaxSuppressionWithOverlaps": "selected_indices",
    "Timestamp": "ts",
    **dict.fromkeys(("AudioSummaryV2", "HistogramSummary", "ImageSummary"), "summary"),
    **dict.fromkeys(("MergeSummary", "ScalarSummary", "TensorSummaryV2"), "summary"),
    "SummaryWriter": "writer",
    "DynamicStitch": "merged",
    "LogMatrixDeterminant": "sign log_abs_determinant",
    "Lu": "lu p",
    "Qr": "q r",
    "Svd": "s u v",
    **dict.fromkeys(("DiagPart", "MatrixDiagPart", "MatrixDiagPartV3"), "diagonal"),
    **dict.fromkeys(("Eig", "SelfAdjointEigV2"), "e v"),
    "LogSoftmax": "logsoftmax",
    "MatMul": "product",
    "MatrixBandPart": "band",
    "ReadVariableOp": "value",
    "SobolSample": "samples",
    "Softmax": "softmax",
    "TensorListGetItem": "item",
    "TensorListLength": "length",
    "TensorListPopBack": "output_handle tensor",
    "TensorListStack": "tensor",
    "TopKV2": "values indices",
    "Unique": "y idx",
    "VarHandleOp": "resource",
    "Where": "index",
    **dict.fromkeys(("BatchMatMul", "BatchMatMulV2", "BatchMatMulV3"), "output"),
    **dict.fromkeys(("Cumprod", "Cumsum"), "out"),
    **dict.fromkeys(("Complex", "CumulativeLogsumexp", "HistogramFixedWidth"), "out"),
    **dict.fromkeys(("Betainc", "Igamma", "IgammaGradA", "Igammac", "Polygamma", "Zeta"), "z"),
    "Bincount": "bins",
    "DynamicPartition": "outputs",
    "InTopKV2": "precision",
    "ListDiff": "out idx",
    "UniqueV2": "y idx",
    "UniqueWithCounts": "y idx count",
    "UniqueWithCountsV2": "y idx count",
    **dict.fromkeys(("EmptyTensorList", "TensorListReserve"), "handle"),
    **dict.fromkeys(("IsVariableInitialized", "VarIsInitializedOp"), "is_initialized"),
    **dict.fromkeys(("ResizeBilinear", "ResizeNearestNeighbor"), "resized_images"),
    **dict.fromkeys(("ResizeArea", "ResizeBicubic", "ScaleAndTranslate"), "resized_images"),
    **dict.fromkeys(("DecodeBmp", "DecodeGif", "DecodeImage", "DecodeJpeg", "DecodePng"), "image"),
    **dict.fromkeys(("EncodeJpeg", "EncodeJpegVariableQuality", "EncodePng"), "contents"),
    "CombinedNonMaxSuppression": "nmsed_boxes nmsed_scores nmsed_classes valid_detections",
    "CropAndResize": "crops",
    "ExtractImagePatches": "patches",
    "NonMaxSuppressionV2": "selected_indices",
    "NonMaxSuppressionV3": "selected_indices",
    "NonMaxSuppressionV5": "selected_indices selected_scores valid_outputs",
    "ReadFile": "contents",
    "RestoreV2": "tensors",
    **dict.fromkeys(("Restore", "RestoreSlice"), "tensor"),
    **dict.fromkeys(("ShardedFilename", "ShardedFilespec"), "filename"),
    "SampleDistortedBoundingBoxV2": "begin size bboxes",
    "StatelessSampleDistortedBoundingBox": "begin size bboxes",
    **dict.fromkeys(("Variable", "VariableV2"), "ref"),
}
_NORMALIZED = "y batch_mean batch_variance reserve_space_1 reserve_space_2 reserve_space_3"

_REDUCTIONS = ("All", "Any", "EuclideanNorm", "Max", "Mean", "Min", "Prod", "Sum")
_INPUTS = {
    **{name: {"axis": "reduction_indices"} for name in _REDUCTIONS},
    "Select": {"x": "t", "y": "e"},
}

_DEFAULT_TYPES = {
    "T_threshold": dtypes.float32,
    "Tcomplex": dtypes.complex64,
    "Treal": dtypes.float32,
    "TInput": dtypes.float32,
    "Tsegmentids": dtypes.int32,
    "Tsplits": dtypes.int64,
    **dict.fromkeys(("Tblock_shape", "Tcrops"), dtypes.int32),
    **dict.fromkeys(("Tdim", "Tidx", "Tk", "Tmultiples", "Tnumsegments"), dtypes.int32),
    **dict.fromkeys(("Tpaddings", "Tperm", "Tshape", "index_type", "shape_type"), dtypes.int32),
    **dict.fromkeys(("TI", "Tindex", "Tlabels", "Tlen", "Tseed"), dtypes.int64),
}
_DEFAULT_T = {
    "EncodePng": dtypes.uint8,
    **dict.fromkeys(("HistogramSummary", "WriteHistogramSummary"), dtypes.float32),
    **dict.fromkeys(("ImageSummary", "WriteImageSummary"), dtypes.float32),
    **dict.fromkeys(("CTCGreedyDecoder", "CTCLoss", "DrawBoundingBoxesV2"), dtypes.float32),
    **dict.fromkeys(("LRN", "LRNGrad", "MaxPool3DGrad"), dtypes.float32),
    **dict.fromkeys(("AdjustContrastv2", "AdjustHue", "AdjustSaturation"), dtypes.float32),
    **dict.fromkeys(("HSVToRGB", "RGBToHSV"), dtypes.float32),
    **dict.fromkeys(("NonMaxSuppressionV3", "NonMaxSuppressionV5"), dtypes.float32),
    "NonMaxSuppressionV2": dtypes.float32,
    "Where": dtypes.bool,
    **dict.fromkeys(("ComplexAbs", "Conj"), dtypes.complex64),
    **dict.fromkeys(("Angle", "Imag", "Real"), dtypes.complex64),
    **dict.fromkeys(("Complex", "NextAfter"), dtypes.float32),
    "InTopKV2": dtypes.int32,
    **dict.fromkeys(("LeakyRelu", "LeakyReluGrad", "MaxPool", "MaxPoolGrad"), dtypes.float32),
    **dict.fromkeys(("BroadcastArgs", "BroadcastGradientArgs", "InvertPermutation"), dtypes.int32),
    **dict.fromkeys(("StatelessRandomNormal", "StatelessRandomUniform"), dtypes.int32),
    "StatelessTruncatedNormal": dtypes.int32,
}

FLAGS = {
    "allows_uninitialized_input": ("Assign", "IsVariableInitialized"),
    "is_aggregate": ("AddN", "AddV2"),
    "is_commutative": (
        *("AddN", "AddV2", "BitwiseAnd", "BitwiseOr", "BitwiseXor", "Equal", "LogicalAnd"),
        *("LogicalOr", "Mul", "NotEqual", "SquaredDifference"),
    ),
}
"""The ops that have each flag of an `OpDef`."""

FEWEST = {"Concat": 2, "ConcatV2": 2, "Unpack": 0, "StringJoin": 0, "ParseExample": 0}
"""The length of an op's shortest list, where that is not 1."""

_SHAPES = 'attr { name: "output_shapes" type: "list(shape)" default_value { list {} } }'

WITH_FUNCTIONS = {
    "If": f"""name: "If" is_stateful: true
        input_arg {{ name: "cond" type_attr: "Tcond" }}
        input_arg {{ name: "input" type_list_attr: "Tin" }}
        output_arg {{ name: "output" type_list_attr: "Tout" }}
        attr {{ name: "Tcond" type: "type" }}
        attr {{ name: "Tin" type: "list(type)" has_minimum: true }}
        attr {{ name: "Tout" type: "list(type)" has_minimum: true }}
        attr {{ name: "then_branch" type: "func" }}
        attr {{ name: "else_branch" type: "func" }} {_SHAPES}""",
    "While": f"""name: "While" is_stateful: true
        input_arg {{ name: "input" type_list_attr: "T" }}
        output_arg {{ name: "output" type_list_attr: "T" }}
        attr {{ name: "T" type: "list(type)" has_minimum: true }}
        attr {{ name: "cond" type: "func" }}
        attr {{ name: "body" type: "func" }} {_SHAPES}
        attr {{ name: "parallel_iterations" type: "int" default_value {{ i: 10 }} }}""",
}
"""In a file these ops take functions, where plait's own take bodies and their captures."""


def default_type(op_name: str, variable: str) -> DType | None:
    """The value of a type variable in a node that leaves it out."""
    return _DEFAULT_T.get(op_name) if variable == "T" else _DEFAULT_TYPES.get(variable)


def input_name(op: Op, port: Port) -> str:
    return _INPUTS.get(op.name, {}).get(port.name, port.name)


def output_names(op: Op) -> list[str]:
    inputs, count = [port.name for port in op.signature.inputs], len(op.signature.outputs)
    if op.name in _OUTPUTS or not count:
        return _OUTPUTS.get(op.name, "").split()
    if op.name.startswith("FusedBatchNorm"):
        return _NORMALIZED.split()[:count]
    if op.name.endswith("CrossEntropyWithLogits"):
        return ["loss", "backprop"]
    if count > 1:
        return [f"output_{index}" for index in range(count)]
    if op.name.startswith("TensorList"):
        return ["output_handle"]
    if op.reference:
        return ["out" if "Apply" in op.name else "output_ref"]
    if inputs[:2] in (["x", "y"], ["y", "x"], ["y", "dy"]):
        return ["z"]
    by_input = {"x": "y", "features": "activations", "gradients": "backprops"}
    return [by_input.get(inputs[0], "output") if inputs else "output"]
