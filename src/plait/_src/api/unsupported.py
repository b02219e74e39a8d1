"""What plait does not support, and the stand-ins that let a program import it all the same.

The public tree loads this file only when it is asked for a name that it lacks.
"""

from __future__ import annotations

import functools
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_HEADS = """BaselineClassifier BaselineRegressor BoostedTreesClassifier BoostedTreesRegressor
    BestExporter BinaryClassHead Exporter FinalExporter Head LatestExporter MultiClassHead
    RegressionHead"""
_MODELS = """DNNClassifier DNNEstimator DNNLinearCombinedClassifier DNNLinearCombinedRegressor
    DNNRegressor Estimator LinearClassifier LinearEstimator LinearRegressor RunConfig"""
_TPU_ESTIMATOR = "InputPipelineConfig RunConfig TPUConfig TPUEstimator TPUEstimatorSpec"
_TPU = """CrossShardOptimizer batch_parallel bfloat16_scope core cross_replica_sum initialize_system
    outside_compilation replicate rewrite shard shutdown_system"""
_RESOLVERS = """ClusterResolver GCEClusterResolver KubernetesClusterResolver SimpleClusterResolver
    SlurmClusterResolver TFConfigClusterResolver TPUClusterResolver
    TPUClusterResolver.connect"""
_QUANTIZING = """dequantize fake_quant_with_min_max_args fake_quant_with_min_max_vars
    fake_quant_with_min_max_vars_per_channel quantize quantized_concat"""
_KERAS_2 = {
    "": "Input Model Sequential",
    ".backend": "clear_session get_session set_session",
    ".callbacks": "Callback EarlyStopping ModelCheckpoint TensorBoard",
    ".layers": """Activation BatchNormalization Conv2D Dense Dropout Embedding Flatten Input
        InputSpec LSTM Lambda Layer MaxPooling2D Wrapper""",
    ".models": "Model Sequential load_model",
    ".optimizers": "Adam Optimizer SGD",
    ".utils": "Sequence to_categorical",
    ".utils.generic_utils": "func_dump func_load",
}

TABLE: dict[str, dict[str, str]] = {
    "Keras 2": {
        root + path: names
        for root in ("v1.keras", "v2.python.keras")
        for path, names in _KERAS_2.items()
    }
    | {"v1.keras.utils": "Sequence"}
    | {"v1.layers.experimental": "keras_style_scope set_keras_style"},
    "Estimator": {
        "estimator": f"""{_MODELS} {_HEADS} EstimatorSpec EvalSpec ModeKeys.EVAL=eval
            ModeKeys.PREDICT=infer ModeKeys.TRAIN=train
            TrainSpec WarmStartSettings add_metrics train_and_evaluate""",
        "estimator.export": """ClassificationOutput ExportOutput PredictOutput RegressionOutput
            ServingInputReceiver TensorServingInputReceiver build_parsing_serving_input_receiver_fn
            build_raw_serving_input_receiver_fn""",
        "estimator.inputs": "numpy_input_fn pandas_input_fn",
        "estimator.tpu": _TPU_ESTIMATOR,
    },
    "Feature columns": {
        "feature_column": """bucketized_column categorical_column_with_hash_bucket
            categorical_column_with_identity categorical_column_with_vocabulary_file
            categorical_column_with_vocabulary_list crossed_column embedding_column indicator_column
            make_parse_example_spec numeric_column sequence_categorical_column_with_hash_bucket
            sequence_categorical_column_with_identity sequence_numeric_column
            sequence_categorical_column_with_vocabulary_file weighted_categorical_column
            sequence_categorical_column_with_vocabulary_list""",
        "v1.contrib.layers": """bucketized_column crossed_column embedding_column one_hot_column
            input_from_feature_columns real_valued_column sparse_column_with_hash_bucket
            sparse_column_with_keys""",
        "v1.feature_column": "input_layer linear_model shared_embedding_columns",
        "v2.feature_column": "shared_embeddings",
    },
    "Clusters, and strategies with several replicas": {
        "config": "experimental_connect_to_cluster experimental_connect_to_host",
        "distribute": "MultiWorkerMirroredStrategy ParameterServerStrategy Server",
        "distribute.cluster_resolver": f"{_RESOLVERS} UnionResolver",
        "distribute.coordinator": "ClusterCoordinator PerWorkerValue RemoteValue",
        "distribute.experimental": """CentralStorageStrategy MultiWorkerMirroredStrategy
            ParameterServerStrategy""",
        "test": "create_local_cluster",
        "v1.contrib.cluster_resolver": _RESOLVERS,
        "v1.contrib.distribute": """AllReduceCrossDeviceOps CollectiveAllReduceStrategy
            MirroredStrategy ParameterServerStrategy""",
        "v1.train": "Server SyncReplicasOptimizer",
    },
    "Most operations on ragged tensors": {
        "": "ragged_fill_empty_rows ragged_fill_empty_rows_grad",
        "ragged": "cross cross_hashed stack_dynamic_partitions",
        "v1.ragged": "RaggedTensorValue constant_value placeholder",
    },
    "Quantized arithmetic": {
        "quantization": f"{_QUANTIZING} quantize_and_dequantize quantize_and_dequantize_v2",
        "v1": f"{_QUANTIZING} quantize_v2",
        "v1.nn": "quantized_avg_pool quantized_conv2d quantized_max_pool quantized_relu_x",
        "v1.contrib.quantize": "create_eval_graph create_training_graph",
    },
    "Autograph's compiler passes": {
        "v2.python.autograph.converters.break_statements": "transform",
        "v2.python.autograph.converters.continue_statements": "transform",
        "v2.python.autograph.converters.return_statements": "transform",
        "v2.python.autograph.core.converter": "ConversionOptions EntityContext ProgramContext",
        "v2.python.autograph.core.naming": "Namer",
        "v2.python.autograph.pyct.anno": "getanno hasanno setanno",
        "v2.python.autograph.pyct.common_transformers.anf": "transform",
        "v2.python.autograph.pyct.compiler": "ast_to_object ast_to_source",
        "v2.python.autograph.pyct.inspect_utils": "getnamespace",
        "v2.python.autograph.pyct.parser": "parse_entity parse_expression",
        "v2.python.autograph.pyct.qual_names": "QN resolve",
        "v2.python.autograph.pyct.templates": "replace replace_as_expression",
        "v2.python.autograph.pyct.transformer": "Base Context EntityInfo",
    },
    "Graph rewriting tools": {
        "v2.python.tools.optimize_for_inference_lib": "fold_batch_norms optimize_for_inference",
    },
    "Sums of linear operators": {"v2.python.ops.linalg.linear_operator_addition": "add_operators"},
    "The registry of specs": {"v2.python.framework.type_spec_registry": "get_name lookup register"},
    "DTensor": {"experimental.dtensor": "Layout Mesh create_mesh"},
    "Sparse matrices in CSR form": {
        "v2.python.ops.linalg.sparse.sparse_csr_matrix_ops": "CSRSparseMatrix matmul",
        "v2.python.ops.linalg.sparse.sparse": "CSRSparseMatrix matmul",
    },
    "Lite": {
        "lite": """Interpreter OpsSet.SELECT_TF_OPS=SELECT_TF_OPS
            OpsSet.TFLITE_BUILTINS=TFLITE_BUILTINS OpsSet.TFLITE_BUILTINS_INT8=TFLITE_BUILTINS_INT8
            Optimize.DEFAULT=DEFAULT RepresentativeDataset TFLiteConverter.from_concrete_functions
            TFLiteConverter.from_frozen_graph TFLiteConverter.from_keras_model
            TFLiteConverter.from_saved_model TFLiteConverter.from_session TargetSpec""",
    },
    "The debugger": {
        "debugging.experimental": "disable_dump_debug_info enable_dump_debug_info",
        "v2.python.debug": """DumpingDebugHook DumpingDebugWrapperSession LocalCLIDebugHook
            LocalCLIDebugWrapperSession TensorBoardDebugHook TensorBoardDebugWrapperSession
            has_inf_or_nan""",
    },
    "The profiler": {
        "v2.profiler.experimental": "Profile ProfilerOptions Trace start stop",
        "v1.profiler": """ProfileOptionBuilder.float_operation Profiler advise profile write_op_log
            ProfileOptionBuilder.time_and_memory
            ProfileOptionBuilder.trainable_variables_parameter""",
    },
    "Ops in native libraries": {
        "": "load_library load_op_library",
        "sysconfig": "get_compile_flags get_include get_lib get_link_flags",
        "v1": "load_file_system_library",
    },
    "Session handles": {"v1": "delete_session_tensor get_session_handle get_session_tensor"},
    "Gradient accumulators": {
        "v1": "ConditionalAccumulator ConditionalAccumulatorBase SparseConditionalAccumulator",
    },
    "XLA": {"xla.experimental": "compile jit_scope"},
    "Benchmark reports": {"test": "Benchmark benchmark_config"},
    "Bijectors and the rarer distributions": {
        "v1.contrib.distributions": """Binomial Cauchy Chi2 Deterministic Geometric HalfNormal
            ExpRelaxedOneHotCategorical InverseGamma NegativeBinomial QuantizedDistribution
            TransformedDistribution""",
        "v1.contrib.distributions.bijectors": "Affine Bijector Chain Exp Invert Sigmoid Softplus",
    },
    "TPUs": {
        "distribute": "TPUStrategy",
        "distribute.experimental": "TPUStrategy",
        "tpu": "XLAOptions",
        "tpu.experimental": "DeviceAssignment Topology initialize_tpu_system shutdown_tpu_system",
        "v1.contrib.tpu": f"{_TPU} {_TPU_ESTIMATOR}",
        "v1.tpu": _TPU,
    },
    "GPU ops": {
        "raw_ops": "CudnnRNNV2 CudnnRNNV3 NcclAllReduce NcclBroadcast NcclReduce",
        "v1.contrib.cudnn_rnn": "CudnnGRU CudnnLSTM",
        "v1.contrib.nccl": "all_sum broadcast",
    },
    "Most of contrib": {
        "v1.contrib.factorization": "GMM KMeans KMeansClustering WALSModel",
        "v1.contrib.learn": f"""{_MODELS} BaseEstimator Experiment KMeansClustering MetricSpec
            ModelFnOps SKCompat SVM infer_real_valued_columns_from_input""",
        "v1.contrib.learn.datasets": "load_boston load_iris",
        "v1.contrib.learn.learn_runner": "run",
        "v1.contrib.learn.preprocessing": "ByteProcessor CategoricalProcessor",
        "v1.contrib.layers": """GDN RevBlock bow_encoder gdn images_to_sequence
            legacy_fully_connected rev_block sequence_to_images""",
        "v1.contrib.eager": "Network Sequential restore_variables_on_create",
        "v1.contrib.opt": """AddSignOptimizer ElasticAverageOptimizer GGTOptimizer LARSOptimizer
            ModelAverageOptimizer PowerSignOptimizer ShampooOptimizer VariableClippingOptimizer""",
        "v1.contrib.slim.dataset": "Dataset",
        "v1.contrib.slim.dataset_data_provider": "DatasetDataProvider",
        "v1.contrib.slim.data_decoder": "DataDecoder",
        "v1.contrib.slim.python.slim.data.data_decoder": "DataDecoder",
        "v1.contrib.image": "connected_components interpolate_spline sparse_image_warp",
        "v1.contrib.nn": "nth_element rank_sampled_softmax_loss sampled_sparse_softmax_loss",
        "v1.contrib.slim.nets.alexnet": "alexnet_v2 alexnet_v2_arg_scope",
        "v1.contrib.slim.nets.inception": """inception_v1 inception_v1_arg_scope inception_v2
            inception_v2_arg_scope inception_v3 inception_v3_arg_scope inception_v3_base""",
        "v1.contrib.slim.nets.resnet_utils": "Block conv2d_same resnet_arg_scope subsample",
        "v1.contrib.slim.nets.resnet_v1": "resnet_arg_scope resnet_v1 resnet_v1_50 resnet_v1_101",
        "v1.contrib.slim.nets.resnet_v2": "resnet_arg_scope resnet_v2 resnet_v2_50 resnet_v2_101",
        "v1.contrib.slim.nets.vgg": "vgg_16 vgg_19 vgg_a vgg_arg_scope",
        "v1.contrib.slim.tfexample_decoder": "Image ItemHandler TFExampleDecoder Tensor",
        "v1.contrib.training": "stratified_sample",
        "v1.contrib.losses.metric_learning": "cluster_loss npairs_loss_multilabel",
        "v1.contrib.metrics": """auc_using_histogram auc_with_confidence_intervals
            precision_recall_at_equal_thresholds streaming_dynamic_auc""",
        "v1.contrib.graph_editor": """copy_with_input_replacements filter_ts filter_ts_from_regex
            get_forward_walk_ops reroute_ts sgv""",
        "v1.contrib.memory_stats": "BytesInUse BytesLimit MaxBytesInUse",
        "v1.contrib.rnn": """BidirectionalGridLSTMCell GLSTMCell GridLSTMCell IndyGRUCell
            IndyLSTMCell IntersectionRNNCell LSTMBlockWrapper PhasedLSTMCell TimeFreqLSTMCell""",
        "v1.contrib.staging": "StagingArea",
        "v1.contrib.tensor_forest.client.random_forest": "TensorForestEstimator",
        "v1.contrib.tensor_forest.python.ops.data_ops": """ParseDataTensorOrDict
            ParseLabelTensorOrDict""",
        "v1.contrib.tensor_forest.python.tensor_forest": "ForestHParams RandomForestGraphs",
    },
}
"""Each feature's modules, and their names. A module is in both trees unless `v1` or `v2` leads it.

A name with a capital is a class. `Class.name` gives it a method, and `Class.NAME=text` a constant.
"""

_ROOTS = {"v1": "plait.compat.v1", "v2": "plait"}


def modules_at(path: str) -> list[str]:
    """The full names of the modules that a path of the table stands for."""
    first, _, rest = path.partition(".")
    places = [(_ROOTS[first], rest)] if first in _ROOTS else [(r, path) for r in _ROOTS.values()]
    return [f"{root}.{rest}".rstrip(".") for root, rest in places]


@functools.cache
def _contents() -> dict[str, dict[str, tuple[str, str | None]]]:
    """For each module's names, the feature, and the path that lists it or `None` for a module."""
    contents: dict[str, dict[str, tuple[str, str | None]]] = {}
    for feature, paths in TABLE.items():
        for path, words in paths.items():
            for module in modules_at(path):
                names = {word.partition(".")[0]: (feature, path) for word in words.split()}
                contents.setdefault(module, {}).update(names)
                while module not in _ROOTS.values():
                    module, _, child = module.rpartition(".")
                    contents.setdefault(module, {}).setdefault(child, (feature, None))
    return contents


def names_in(module_name: str) -> list[str]:
    """The names that the table puts in a module, with the modules that lead to any."""
    return list(_contents().get(module_name, ()))


def has_modules(module_name: str) -> bool:
    return any(path is None for _, path in _contents().get(module_name, {}).values())


def is_stand_in(value: object) -> bool:
    return "_unsupported" in getattr(value, "__dict__", ())


def find(module_name: str, name: str) -> Any:
    """The stand-in for a name that a public module lacks, or `None`."""
    if name not in _contents().get(module_name, ()):
        return None
    feature, path = _contents()[module_name][name]
    if path is None:
        return _module(f"{module_name}.{name}", feature)
    return _stand_in(feature, path, name)


def _refusal(feature: str, title: str) -> str:
    return f"{title} is not supported. plait lacks this part of TensorFlow: {feature}."


class NoTPUError(NotImplementedError, ValueError):
    """Programs look for a TPU by catching `ValueError`, and then go on without one."""


def _refusing(feature: str, title: str) -> Any:
    def refuse(*args: Any, **kwargs: Any) -> Any:
        kind = NoTPUError if ".TPUClusterResolver" in title else NotImplementedError
        raise kind(_refusal(feature, title))

    refuse.__name__ = refuse.__qualname__ = title.rpartition(".")[2]
    vars(refuse)["_unsupported"] = refuse.__doc__ = _refusal(feature, title)
    return refuse


@functools.cache
def _stand_in(feature: str, path: str, name: str) -> Any:
    module_name = modules_at(path)[-1]
    title = f"{_title(module_name)}.{name}"
    value = _refusing(feature, title)
    if name[0].isupper():
        members = {"__init__": value, "__doc__": value.__doc__, "_unsupported": feature}
        for word in TABLE[feature][path].split():
            if word.startswith(f"{name}."):
                member, _, constant = word.partition(".")[2].partition("=")
                members[member] = constant or staticmethod(_refusing(feature, f"{title}.{member}"))
        value = type(name, (), members)
    value.__module__ = module_name
    return value


def _title(module_name: str) -> str:
    return "tf" + module_name.removeprefix("plait").removeprefix(".compat.v1")


@functools.cache
def _module(module_name: str, feature: str) -> ModuleType:
    def get(name: str) -> Any:
        if name == "__all__":
            return sorted(names_in(module_name))
        if (value := find(module_name, name)) is None:
            title = _title(module_name)
            raise AttributeError(f"{title} has no attribute {name!r}. {_refusal(feature, title)}")
        return value

    module = ModuleType(module_name, _refusal(feature, _title(module_name)))
    vars(module).update(
        __getattr__=get,
        __dir__=lambda: names_in(module_name),
        __file__=__file__,
        __path__=[],
        __spec__=ModuleSpec(module_name, None, is_package=True),
        _unsupported=feature,
    )
    return sys.modules.setdefault(module_name, module)


class _Loader:
    def create_module(self, spec: ModuleSpec) -> None:
        """Let Python make a module, which `exec_module` replaces."""

    def exec_module(self, module: ModuleType) -> None:
        parent, _, name = module.__name__.rpartition(".")
        del sys.modules[module.__name__]
        sys.modules[module.__name__] = find(parent, name)


def find_spec(name: str) -> ModuleSpec | None:
    """How to import one of the table's modules."""
    return ModuleSpec(name, _Loader(), is_package=True) if name in _contents() else None  # type: ignore[arg-type]
