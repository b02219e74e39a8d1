"""Which deep modules there are, and where their names come from.

A key is a path below `tensorflow`, in which `{a,b}` gives a module for each. Its words are

- `NAME=PLACE`, or just `PLACE` if the name stays the same;
- `PLACE.*` or `PLACE:*`, for all the names of a module. The first that has a name serves it, and
  `NAME_v1` or `NAME_v2` stands for that version's `NAME`;
- `ops`, for a function of each op, as TensorFlow generates them.

A place is a public path from `v1`, `v2` or `tf`, which is the version that the program sees, or
`MODULE:NAME` below `plait._src`. The `_pb2` modules need no entry: they follow from the schemas.
"""

from __future__ import annotations

_GENERATED = """array,audio,bitwise,candidate_sampling,control_flow,ctc,data_flow,functional,image,\
io,linalg,list,logging,lookup,manip,math,nn,parsing,random,resource_variable,rnn,script,set,sparse,\
spectral,state,stateless_random,string"""
_TOP_LEVEL = """clip_ops,custom_gradient,functional_ops,gradients,gradients_impl,\
gradients_util,histogram_ops,logging_ops,manip_ops,map_fn,numerics,partitioned_variables,\
script_ops,sort_ops,special_math_ops,standard_ops,state_ops,template,tensor_array_ops,\
unconnected_gradients"""
_TRAINING = """adadelta,adagrad,adagrad_da,adam,basic_loops,basic_session_run_hooks,\
checkpoint_management,checkpoint_utils,coordinator,device_setter,ftrl,gradient_descent,input,\
learning_rate_decay,momentum,monitored_session,optimizer,proximal_adagrad,\
proximal_gradient_descent,rmsprop,saver,server_lib,session_manager,session_run_hook,supervisor,\
sync_replicas_optimizer,training,training_util,warm_starting_util"""
_INITIALIZERS = """v1.initializers.* Constant=v1.initializers.constant
    GlorotNormal=v1.initializers.glorot_normal GlorotUniform=v1.initializers.glorot_uniform
    Identity=v1.initializers.identity identity_initializer=v1.initializers.identity
    Ones=v1.initializers.ones Orthogonal=v1.initializers.orthogonal
    RandomNormal=v1.initializers.random_normal RandomUniform=v1.initializers.random_uniform
    TruncatedNormal=v1.initializers.truncated_normal Zeros=v1.initializers.zeros
    UniformUnitScaling=v1.initializers.uniform_unit_scaling
    VarianceScaling=v1.initializers.variance_scaling api.initializers:Initializer
    _compute_fans=api.initializers:compute_fans v1.*"""
_FILES = """api.deep.files:* FileIO=v1.gfile.GFile copy=v1.gfile.Copy create_dir=v1.gfile.MkDir
    create_dir_v2=v2.io.gfile.mkdir delete_file=v1.gfile.Remove delete_file_v2=v2.io.gfile.remove
    delete_recursively=v1.gfile.DeleteRecursively delete_recursively_v2=v2.io.gfile.rmtree
    file_exists=v1.gfile.Exists file_exists_v2=v2.io.gfile.exists get_matching_files=v1.gfile.Glob
    get_matching_files_v2=v2.io.gfile.glob is_directory=v1.gfile.IsDirectory
    is_directory_v2=v2.io.gfile.isdir list_directory=v1.gfile.ListDirectory
    list_directory_v2=v2.io.gfile.listdir recursive_create_dir=v1.gfile.MakeDirs
    recursive_create_dir_v2=v2.io.gfile.makedirs rename=v1.gfile.Rename stat=v1.gfile.Stat
    walk=v1.gfile.Walk copy_v2=v2.io.gfile.copy rename_v2=v2.io.gfile.rename
    stat_v2=v2.io.gfile.stat walk_v2=v2.io.gfile.walk v2.io.gfile.join"""
_CELLS = """v1.nn.rnn_cell.* v1.contrib.rnn.* _Linear=api.contrib.rnn.linear:Linear
    _linear=api.contrib.rnn.linear:linear api.v1.rnn_wrappers:assert_like_rnncell
    api.deep.cells:* _zero_state_tensors=api.v1.rnn_cells:zero_state_tensors"""
_ATTENTION = "api.contrib.seq2seq.attention"
_LAYERS = """v1.layers.* AvgPool2D=v1.layers.AveragePooling2D BatchNorm=v1.layers.BatchNormalization
    Convolution1D=v1.layers.Conv1D Convolution2D=v1.layers.Conv2D Convolution3D=v1.layers.Conv3D
    Convolution2DTranspose=v1.layers.Conv2DTranspose FullyConnected=v1.layers.Dense
    MaxPool2D=v1.layers.MaxPooling2D avg_pool2d=v1.layers.average_pooling2d
    batch_norm=v1.layers.batch_normalization convolution2d=v1.layers.conv2d
    Convolution3DTranspose=v1.layers.Conv3DTranspose
    SeparableConvolution2D=v1.layers.SeparableConv2D
    fully_connected=v1.layers.dense max_pool2d=v1.layers.max_pooling2d"""
_VOCABULARIES = """api.contrib.vocabularies:CategoricalVocabulary
    api.contrib.vocabularies:VocabularyProcessor api.contrib.vocabularies:tokenizer"""
_MNIST = "api.contrib.mnist:*"
_DEPRECATIONS = "deprecated deprecated_arg_values deprecated_args deprecated_endpoints"


def _marking(names: str) -> str:
    return " ".join(f"{name}=api.deep.decorators:marker" for name in names.split())


TABLE: dict[str, str] = {
    "core.framework.summary_pb2": "v1.HistogramProto",
    "python.client.device_lib": "api.deep.tools:list_local_devices",
    "python.client.session": """v1.InteractiveSession v1.Session BaseSession=v1.Session
        _FetchHandler=api.deep.dependencies:FetchHandler
        frontend.feeds:register_session_run_conversion_functions""",
    "python.client.timeline": "api.deep.tools:Timeline",
    "python.data": "tf.data.Dataset v1.data.*",
    "python.data.ops.dataset_ops": "tf.data.Dataset v1.data.*",
    "python.data.ops.iterator_ops": """tf.data.Iterator IteratorV2=v2.data.Iterator
        OwnedIterator=v2.data.Iterator""",
    "python.data.ops.readers": "v1.data.*",
    "python.eager.backprop": "v2.GradientTape",
    "python.eager.context": """api.config:context v2.executing_eagerly
        api.deep.graphs:eager_mode api.deep.graphs:graph_mode api.deep.graphs:num_gpus
        in_eager_mode=v2.executing_eagerly""",
    "python.eager.def_function": "v2.function",
    "python.eager.function": "defun=v2.function",
    "python.eager.wrap_function": "v1.wrap_function",
    "python.framework.common_shapes": "broadcast_shape=v1.broadcast_static_shape",
    "python.framework.constant_op": """v2.constant constant_v1=v1.constant
        _tensor_shape_tensor_conversion_function=v1.convert_to_tensor""",
    "python.framework.{device,device_spec}": "v1.DeviceSpec DeviceSpecV1=v1.DeviceSpec",
    "python.framework.dtypes": "v2.dtypes.*",
    "python.framework.{errors,errors_impl}": "v2.errors.*",
    "python.framework.function": "api.v1.defuns:Defun",
    "python.framework.graph_io": "v1.io.write_graph",
    "python.framework.{graph_util,graph_util_impl}": "v1.graph_util.*",
    "python.framework.importer": "v1.import_graph_def",
    "python.framework.indexed_slices": "v1.IndexedSlices v1.convert_to_tensor_or_indexed_slices",
    "python.framework.meta_graph": "read_meta_graph_file=saving.meta_graphs:read_meta_graph",
    "python.framework.ops": """v2.Tensor v1.* api.deep.graphs:*
        _get_graph_from_inputs=api.deep.graphs:graph_from_inputs
        internal_convert_to_tensor=v1.convert_to_tensor autodiff.registered:_gradient_registry
        api.internals.classes:EagerTensor saving.collection_types:register_proto_function""",
    "python.framework.random_seed": "v1.get_seed v1.set_random_seed v2.random.set_seed",
    "python.framework.smart_cond": """smart_cond=api.v1.known_conditions:strict_smart_cond
        api.v1.known_conditions:smart_constant_value""",
    "python.framework.sparse_tensor": """v1.SparseTensor v1.SparseTensorSpec v1.SparseTensorValue
        v1.convert_to_tensor_or_sparse_tensor api.sparse:is_sparse""",
    "python.framework.tensor": "v2.Tensor v2.TensorSpec",
    "python.framework.tensor_shape": """v1.Dimension v1.TensorShape v1.dimension_at_index
        v1.dimension_value v1.disable_v2_tensorshape v1.enable_v2_tensorshape api.deep.shapes:*""",
    "python.framework.tensor_spec": "v2.TensorSpec",
    "python.framework.tensor_util": """v1.is_tensor is_tf_type=v1.is_tensor v1.make_tensor_proto
        MakeNdarray=v1.make_ndarray constant_value=v1.get_static_value
        api.deep.shapes:constant_value_as_shape""",
    "python.framework.test_util": "TensorFlowTestCase=tf.test.TestCase v1.test.*",
    "python.framework.type_spec": "v2.TypeSpec BatchableTypeSpec=v2.TypeSpec",
    "python.framework.versions": "v2.version.*",
    "python.keras.activations": "v1.keras.activations.*",
    "python.keras.backend": "v1.keras.backend.*",
    "python.keras.engine.input_spec": "v1.layers.InputSpec",
    "python.keras.initializers": "v1.keras.initializers.*",
    "python.keras.regularizers": "v1.keras.regularizers.*",
    "python.keras.utils.tf_utils": "api.deep.extensions:register_symbolic_tensor_type",
    "python.layers.{base,convolutional,core,layers,normalization,pooling}": _LAYERS,
    "python.layers.utils": """api.deep.windows:*
        smart_cond=api.v1.known_conditions:strict_smart_cond
        constant_value=api.v1.known_conditions:smart_constant_value""",
    "python.lib.io.file_io": _FILES,
    "python.lib.io.{python_io,tf_record}": "v1.python_io.*",
    "python.module.module": "v2.Module",
    f"python.ops.{{{_TOP_LEVEL}}}": "v1.* ops",
    f"python.ops.gen_{{{_GENERATED}}}_ops": "ops",
    "python.ops.{array,control_flow,cudnn_rnn,data_flow,image,linalg,math,nn,state}_grad": "",
    "python.ops.array_ops": "v1.* v1.linalg.* api.deep.shapes:shape_internal ops",
    "python.ops.bitwise_ops": "v1.bitwise.*",
    "python.ops.{candidate_sampling_ops,ctc_ops,embedding_ops,nn,nn_impl,nn_ops}": """v1.nn.*
        v1.random.* ops""",
    "python.ops.check_ops": "v1.debugging.* v1.*",
    "python.ops.confusion_matrix": "v1.* api.deep.metrics:remove_squeezable_dimensions",
    "python.ops.control_flow_ops": """v1.* api.deep.graphs:with_dependencies
        api.deep.switching:merge api.deep.switching:switch ops""",
    "python.ops.control_flow_util": "GraphOrParentsInXlaContext=api.deep.graphs:is_for_xla",
    "python.ops.data_flow_ops": "v1.* ops",
    "python.ops.gradient_checker": "v1.test.compute_gradient v1.test.compute_gradient_error",
    "python.ops.{image_ops,image_ops_impl}": "v1.image.* ops",
    "python.ops.init_ops": _INITIALIZERS,
    "python.ops.init_ops_v2": "v2.initializers.* _compute_fans=api.initializers:compute_fans",
    "python.ops.{io_ops,parsing_ops}": "v1.io.* v1.* ops",
    "python.ops.linalg_ops": "v1.* v1.linalg.* ops",
    "python.ops.linalg.{linalg,linalg_impl}": "v1.linalg.*",
    "python.ops.linalg.linear_operator_util": """
        matrix_triangular_solve_with_broadcast=v2.linalg.triangular_solve""",
    "python.ops.lookup_ops": """v1.lookup.* v1.contrib.lookup.* v1.tables_initializer
        index_table_from_tensor=api.contrib.lookup:index_table_from_list
        index_to_string_table_from_tensor=api.contrib.lookup:index_to_string_table_from_list""",
    "python.ops.losses.{losses,losses_impl,util}": "v1.losses.*",
    "python.ops.math_ops": "v1.math.* v1.* v1.linalg.matvec ops",
    "python.ops.{metrics,metrics_impl}": """v1.metrics.* api.v1.metrics.base:metric_variable
        _aggregate_variable=api.deep.metrics:collected_value
        _remove_squeezable_dimensions=api.deep.metrics:without_spare_axes
        _safe_scalar_div=api.deep.metrics:scalar_ratio
        _streaming_confusion_matrix=api.v1.metrics.means:running_confusions""",
    "python.ops.nn_ops": "api.deep.convolutions:Convolution",
    "python.ops.numpy_ops": "v2.experimental.numpy.*",
    "python.ops.numpy_ops.{np_array_ops,np_arrays,np_dtypes,np_math_ops,np_utils}": (
        "v2.experimental.numpy.*"
    ),
    "python.ops.numpy_ops.np_config": """
        enable_numpy_behavior=v2.experimental.numpy.experimental_enable_numpy_behavior""",
    "python.ops.numpy_ops.np_random": "v2.experimental.numpy.random.*",
    "python.ops.op_selector": "api.deep.dependencies:get_backward_walk_ops",
    "python.ops.parallel_for": "api.deep.jacobians:*",
    "python.ops.parallel_for.{control_flow_ops,gradients}": """api.deep.jacobians:*
        v1.vectorized_map""",
    "python.ops.random_ops": "v1.* v1.random.* ops",
    "python.ops.resource_variable_ops": """ResourceVariable=v2.Variable
        BaseResourceVariable=v2.Variable api.deep.graphs:is_resource_variable ops""",
    "python.ops.rnn": """v1.nn.* v1.contrib.rnn.* v2.python.ops.rnn_cell_impl
        _transpose_batch_time=api.v1.rnn_steps:transpose_batch_time
        _best_effort_input_batch_size=api.v1.rnn_steps:best_effort_input_batch_size""",
    "python.ops.{rnn_cell,rnn_cell_impl}": _CELLS,
    "python.ops.{sets,sets_impl}": "v1.sets.*",
    "python.ops.signal.{dct_ops,fft_ops,mel_ops,shape_ops,spectral_ops,window_ops}": "v2.signal.*",
    "python.ops.sparse_ops": """v1.* v1.sparse.from_dense sparse_cross=v1.sparse.cross
        sparse_cross_hashed=v1.sparse.cross_hashed sparse_expand_dims=v1.sparse.expand_dims
        sparse_eye=v1.sparse.eye ops""",
    "python.ops.stateless_random_ops": """stateless_random_normal=v1.random.stateless_normal
        stateless_random_uniform=v1.random.stateless_uniform v1.random.* ops""",
    "python.ops.string_ops": """v1.* v1.strings.* string_format=v1.strings.format
        string_length=v1.strings.length string_lower=v1.strings.lower
        string_upper=v1.strings.upper ops""",
    "python.ops.summary_ops_v2": """v2.summary.* v2.summary.experimental.* v1.contrib.summary.*
        create_file_writer_v2=v2.summary.create_file_writer""",
    "python.ops.variable_scope": """v1.* variable=v1.Variable
        api.v1.variable_stores:EagerVariableStore
        _pure_variable_scope=api.deep.extensions:pure_variable_scope""",
    "python.ops.variables": """v2.Variable VariableV1=v1.Variable v1.*
        frontend.reference_variables:RefVariable api.v1.partitioned:PartitionedVariable""",
    "python.ops.weights_broadcast_ops": "broadcast_weights=api.v1.weighting:broadcast_weights",
    "python.platform.app": "v1.app.*",
    "python.platform.flags": "v1.flags.*",
    "python.platform.gfile": "v1.gfile.*",
    "python.platform.{googletest,test}": "tf.test.* v1.test.*",
    "python.platform.tf_logging": "v1.logging.* v1.get_logger",
    "python.pywrap_tensorflow": """v1.train.NewCheckpointReader
        api.summaries.event_writers:EventsWriter
        TF_TryEvaluateConstant_wrapper=api.deep.graphs:try_to_evaluate""",
    "python.saved_model": """v1.saved_model.builder v1.saved_model.constants v1.saved_model.loader
        v1.saved_model.signature_constants v1.saved_model.signature_def_utils
        v1.saved_model.tag_constants v1.saved_model.utils builder_impl=v1.saved_model.builder
        loader_impl=v1.saved_model.loader utils_impl=v1.saved_model.utils
        signature_def_utils_impl=v1.saved_model.signature_def_utils""",
    "python.saved_model.{load,save}": "v2.saved_model.*",
    "python.saved_model.{saved_model,simple_save}": "v1.saved_model.*",
    "python.summary.summary": "v1.summary.*",
    "python.summary.summary_iterator": "v1.train.summary_iterator",
    "python.summary.writer.event_file_writer": "api.summaries.event_writers:EventFileWriter",
    "python.summary.writer.{writer,writer_cache}": "v1.summary.*",
    "python.tf2": "enabled=api.deep.graphs:is_version_2",
    "python.tpu.tpu_function": "api.deep.replicas:get_tpu_context",
    "python.tools.freeze_graph": """api.deep.tools:freeze_graph
        api.deep.tools:freeze_graph_with_def_protos""",
    "python.tools.inspect_checkpoint": "api.deep.tools:print_tensors_in_checkpoint_file",
    f"python.training.{{{_TRAINING}}}": "v1.train.*",
    "python.training.evaluation": """_evaluate_once=api.contrib.evaluation:evaluate_once
        _get_or_create_eval_step=api.contrib.evaluation:get_or_create_eval_step
        _StopAfterNEvalsHook=api.contrib.evaluation:StopAfterNEvalsHook""",
    "python.training.{gen_training_ops,training_ops}": "ops",
    "python.training.monitored_session": "_HookedSession=api.v1.monitored.wrappers:HookedSession",
    "python.training.moving_averages": """v1.train.ExponentialMovingAverage
        api.training.moving_averages:assign_moving_average
        api.training.moving_averages:weighted_moving_average""",
    "python.training.py_checkpoint_reader": "v1.train.NewCheckpointReader",
    "python.training.{queue_runner,queue_runner_impl}": "v1.train.*",
    "python.training.slot_creator": "api.v1.slot_creator:*",
    "python.training.summary_io": """SummaryWriter=v1.summary.FileWriter v1.train.summary_iterator
        SummaryWriterCache=v1.summary.FileWriterCache""",
    "python.training.tracking.util": "v2.train.Checkpoint",
    "python.util.all_util": "api.deep.interfaces:*",
    "python.util.compat": "v2.compat.*",
    "python.util.deprecation": f"""{_marking(_DEPRECATIONS)} api.deep.decorators:silence
        api.deep.decorators:deprecated_argument_lookup""",
    "python.util.{deprecation_wrapper,module_wrapper}": "",
    "python.util.dispatch": "add_dispatch_support=api.deep.decorators:unchanged",
    "python.util.tf_contextlib": "api.deep.decorators:contextmanager",
    "python.util.lazy_loader": "api.deep.lazy_modules:LazyLoader",
    "python.util.tf_decorator": "api.deep.decorators:make_decorator",
    "python.util.tf_export": _marking("keras_export tf_export"),
    "python.util.{function_utils,tf_inspect}": """api.deep.inspection:*
        _inspect=api.deep.inspection:inspect""",
    "python.util.nest": """v2.nest.* v1.contrib.framework.nest.* is_sequence=v2.nest.is_nested
        _is_namedtuple=api.deep.extensions:is_named_tuple
        api.deep.extensions:get_traverse_shallow_structure""",
    "examples.tutorials.mnist.input_data": _MNIST,
    "contrib.crf.python.ops.crf": "v1.contrib.crf.*",
    "contrib.data.python.ops.{batching,interleave_ops,shuffle_ops}": "v1.contrib.data.*",
    "contrib.eager.python.tfe": "v1.contrib.eager.*",
    "contrib.framework.python.framework.{checkpoint_utils,tensor_util}": "v1.contrib.framework.*",
    "contrib.framework.python.{framework,ops}": "v1.contrib.framework.*",
    "contrib.framework.python.ops.{ops,variables}": "v1.contrib.framework.*",
    "contrib.keras.activations": "v1.keras.activations.*",
    "contrib.keras.initializers": "v1.keras.initializers.*",
    "contrib.keras.regularizers": "v1.keras.regularizers.*",
    "contrib.graph_editor": """api.deep.dependencies:get_backward_walk_ops
        api.contrib.graph_editing:graph_replace""",
    "contrib.image.python.ops.{dense_image_warp,image_ops}": "v1.contrib.image.*",
    "contrib.integrate.python.ops.odes": "v1.contrib.integrate.*",
    "contrib.layers.python.layers": "v1.contrib.layers.* v1.contrib.slim.utils",
    "contrib.layers.python.layers.{embedding_ops,encoders,feature_column,initializers,layers,"
    "normalization,optimizers,regularizers,rev_block_lib,summaries}": "v1.contrib.layers.*",
    "contrib.learn.datasets": "api.contrib.mnist:load_dataset",
    "contrib.learn.datasets.{base,mnist}": _MNIST,
    "contrib.learn.{preprocessing,python.learn.preprocessing}": _VOCABULARIES,
    "contrib.learn.python.learn": "v1.contrib.learn.*",
    "contrib.learn.python.learn.preprocessing.{categorical_vocabulary,text}": _VOCABULARIES,
    "contrib.learn.python.learn.datasets": "v1.contrib.learn.datasets.*",
    "contrib.learn.python.learn.datasets.{base,mnist}": _MNIST,
    "contrib.legacy_seq2seq.python.ops.seq2seq": """v1.contrib.legacy_seq2seq.*
        _extract_argmax_and_embed=api.contrib.seq2seq.legacy_decoders:extract_argmax_and_embed""",
    "contrib.lookup.lookup_ops": "v1.contrib.lookup.*",
    "contrib.losses.python.{losses,losses.loss_ops}": "v1.contrib.losses.*",
    "contrib.losses.python.metric_learning.metric_loss_ops": "v1.contrib.losses.metric_learning.*",
    "contrib.metrics.python.ops.metric_ops": "v1.contrib.metrics.*",
    "contrib.opt.python.training.{external_optimizer,lazy_adam_optimizer,nadam_optimizer,"
    "weight_decay_optimizers}": "v1.contrib.opt.*",
    "contrib.rnn.python.ops.{core_rnn_cell,gru_ops,lstm_ops,rnn,rnn_cell}": _CELLS,
    "contrib.seq2seq.python.ops.attention_wrapper": f"""v1.contrib.seq2seq.*
        _BaseAttentionMechanism={_ATTENTION}:BaseAttentionMechanism
        _bahdanau_score={_ATTENTION}:bahdanau_score _luong_score={_ATTENTION}:luong_score
        _compute_attention={_ATTENTION}_wrapper:compute_attention""",
    "contrib.seq2seq.python.ops.{basic_decoder,beam_search_decoder,beam_search_ops,loss}": (
        "v1.contrib.seq2seq.*"
    ),
    "contrib.seq2seq.python.ops.helper": """v1.contrib.seq2seq.*
        _transpose_batch_time=api.v1.rnn_steps:transpose_batch_time
        _unstack_ta=api.v1.rnn_steps:unstack_steps""",
    "contrib.seq2seq.python.ops.decoder": """v1.contrib.seq2seq.*
        _transpose_batch_time=api.v1.rnn_steps:transpose_batch_time""",
    "contrib.signal": "v1.signal.*",
    "contrib.util": "constant_value=v1.get_static_value v1.make_ndarray v1.make_tensor_proto",
    "contrib.slim.python.slim": "v1.contrib.slim.*",
    "contrib.training.python.training.{evaluation,hparam,training}": "v1.contrib.training.*",
}
