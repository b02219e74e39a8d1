"""TensorFlow 1.15's names. Importing them changes no behaviour: `plait python --v1` does."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait import (
        audio as audio,
        autograph as autograph,
        compat as compat,
        config as config,
        distribute as distribute,
        dtypes as dtypes,
        errors as errors,
        nest as nest,
        queue as queue,
        raw_ops as raw_ops,
        shapes as shapes,
        sysconfig as sysconfig,
        version as version,
    )
    from plait._src.api.alignments import edit_distance as edit_distance
    from plait._src.api.arrays import (
        broadcast_dynamic_shape as broadcast_dynamic_shape,
        broadcast_static_shape as broadcast_static_shape,
        broadcast_to as broadcast_to,
        concat as concat,
        ensure_shape as ensure_shape,
        identity as identity,
        identity_n as identity_n,
        rank as rank,
        repeat as repeat,
        reshape as reshape,
        reverse as reverse,
        shape_n as shape_n,
        split as split,
        stack as stack,
        stop_gradient as stop_gradient,
        tile as tile,
        unstack as unstack,
    )
    from plait._src.api.bare_ops import (
        fftnd as fftnd,
        ifftnd as ifftnd,
        irfftnd as irfftnd,
        random_index_shuffle as random_index_shuffle,
        rfftnd as rfftnd,
    )
    from plait._src.api.clipping import (
        clip_by_global_norm as clip_by_global_norm,
        clip_by_norm as clip_by_norm,
        clip_by_value as clip_by_value,
        global_norm as global_norm,
    )
    from plait._src.api.clock import timestamp as timestamp
    from plait._src.api.complex_parts import (
        angle as angle,
        complex as complex,
        imag as imag,
        real as real,
    )
    from plait._src.api.counting import (
        histogram_fixed_width as histogram_fixed_width,
        histogram_fixed_width_bins as histogram_fixed_width_bins,
        is_non_decreasing as is_non_decreasing,
        is_strictly_increasing as is_strictly_increasing,
        searchsorted as searchsorted,
        setdiff1d as setdiff1d,
        unique_with_counts as unique_with_counts,
        unravel_index as unravel_index,
    )
    from plait._src.api.creation import (
        eye as eye,
        fill as fill,
        get_static_value as get_static_value,
        is_tensor as is_tensor,
        linspace as linspace,
        meshgrid as meshgrid,
        one_hot as one_hot,
        ones as ones,
        range as range,
        sequence_mask as sequence_mask,
        zeros as zeros,
    )
    from plait._src.api.custom_conversions import (
        register_tensor_conversion_function as register_tensor_conversion_function,
    )
    from plait._src.api.data.iterators import OptionalSpec as OptionalSpec
    from plait._src.api.data.structure import NoneTensorSpec as NoneTensorSpec
    from plait._src.api.debugging import (
        Assert as Assert,
        assert_integer as assert_integer,
        assert_type as assert_type,
        check_numerics as check_numerics,
    )
    from plait._src.api.einsum import einsum as einsum
    from plait._src.api.examples import (
        FixedLenFeature as FixedLenFeature,
        FixedLenSequenceFeature as FixedLenSequenceFeature,
        SparseFeature as SparseFeature,
        VarLenFeature as VarLenFeature,
        parse_single_sequence_example as parse_single_sequence_example,
    )
    from plait._src.api.fourier import (
        fft as fft,
        fft2d as fft2d,
        fft3d as fft3d,
        ifft as ifft,
        ifft2d as ifft2d,
        ifft3d as ifft3d,
    )
    from plait._src.api.image.augmentation import random_crop as random_crop
    from plait._src.api.image.codecs import read_file as read_file, write_file as write_file
    from plait._src.api.indexing import (
        newaxis as newaxis,
        slice as slice,
        strided_slice as strided_slice,
        tensor_scatter_nd_max as tensor_scatter_nd_max,
        tensor_scatter_nd_min as tensor_scatter_nd_min,
        tensor_scatter_nd_update as tensor_scatter_nd_update,
    )
    from plait._src.api.initializers import (
        constant_initializer as constant_initializer,
        glorot_normal_initializer as glorot_normal_initializer,
        glorot_uniform_initializer as glorot_uniform_initializer,
        ones_initializer as ones_initializer,
        random_normal_initializer as random_normal_initializer,
        random_uniform_initializer as random_uniform_initializer,
        truncated_normal_initializer as truncated_normal_initializer,
        uniform_unit_scaling_initializer as uniform_unit_scaling_initializer,
        variance_scaling_initializer as variance_scaling_initializer,
        zeros_initializer as zeros_initializer,
    )
    from plait._src.api.interchange import (
        is_symbolic_tensor as is_symbolic_tensor,
        make_ndarray as make_ndarray,
        make_tensor_proto as make_tensor_proto,
    )
    from plait._src.api.layouts import (
        batch_to_space_nd as batch_to_space_nd,
        bitcast as bitcast,
        guarantee_const as guarantee_const,
        parallel_stack as parallel_stack,
        required_space_to_batch_paddings as required_space_to_batch_paddings,
        space_to_batch_nd as space_to_batch_nd,
    )
    from plait._src.api.linalg import matrix_transpose as matrix_transpose, tensordot as tensordot
    from plait._src.api.lookup import (
        tables_initializer as initialize_all_tables,
        tables_initializer as tables_initializer,
    )
    from plait._src.api.math import (
        abs as abs,
        accumulate_n as accumulate_n,
        add_n as add_n,
        cast as cast,
        ceil as ceil,
        conj as conj,
        divide as divide,
        equal as equal,
        floor as floor,
        floordiv as floordiv,
        floormod as floormod,
        greater as greater,
        greater_equal as greater_equal,
        is_finite as is_finite,
        is_inf as is_inf,
        is_nan as is_nan,
        less as less,
        less_equal as less_equal,
        logical_and as logical_and,
        logical_not as logical_not,
        logical_or as logical_or,
        logical_xor as logical_xor,
        maximum as maximum,
        minimum as minimum,
        mod as mod,
        multiply as multiply,
        negative as negative,
        not_equal as not_equal,
        realdiv as realdiv,
        reciprocal as reciprocal,
        rint as rint,
        round as round,
        saturate_cast as saturate_cast,
        scalar_mul as scalar_mul,
        sign as sign,
        square as square,
        squared_difference as squared_difference,
        subtract as subtract,
        truediv as truediv,
        truncatediv as truncatediv,
        truncatemod as truncatemod,
    )
    from plait._src.api.matrices import (
        cholesky as cholesky,
        cholesky_solve as cholesky_solve,
        cross as cross,
        det as matrix_determinant,
        diag as matrix_diag,
        diag_part as matrix_diag_part,
        eigh as self_adjoint_eig,
        eigvalsh as self_adjoint_eigvals,
        inv as matrix_inverse,
        lstsq as matrix_solve_ls,
        qr as qr,
        set_diag as matrix_set_diag,
        solve as matrix_solve,
        sqrtm as matrix_square_root,
        svd as svd,
        tensor_diag as diag,
        tensor_diag_part as diag_part,
        trace as trace,
        triangular_solve as matrix_triangular_solve,
    )
    from plait._src.api.ordering import (
        argsort as argsort,
        roll as roll,
        sort as sort,
        unique as unique,
    )
    from plait._src.api.parsing import (
        decode_base64 as decode_base64,
        decode_compressed as decode_compressed,
        encode_base64 as encode_base64,
        matching_files as matching_files,
        parse_tensor as parse_tensor,
        serialize_tensor as serialize_tensor,
    )
    from plait._src.api.partitions import (
        dynamic_partition as dynamic_partition,
        dynamic_stitch as dynamic_stitch,
        segment_max as segment_max,
        segment_mean as segment_mean,
        segment_min as segment_min,
        segment_prod as segment_prod,
        segment_sum as segment_sum,
        unsorted_segment_max as unsorted_segment_max,
        unsorted_segment_mean as unsorted_segment_mean,
        unsorted_segment_min as unsorted_segment_min,
        unsorted_segment_prod as unsorted_segment_prod,
        unsorted_segment_sqrt_n as unsorted_segment_sqrt_n,
    )
    from plait._src.api.printing import print as print
    from plait._src.api.protos import (
        AttrValue as AttrValue,
        ConfigProto as ConfigProto,
        GPUOptions as GPUOptions,
        GraphDef as GraphDef,
        GraphOptions as GraphOptions,
        MetaGraphDef as MetaGraphDef,
        NameAttrList as NameAttrList,
        NodeDef as NodeDef,
        OptimizerOptions as OptimizerOptions,
        RunMetadata as RunMetadata,
        RunOptions as RunOptions,
        TensorInfo as TensorInfo,
    )
    from plait._src.api.queues import (
        FIFOQueue as FIFOQueue,
        PaddingFIFOQueue as PaddingFIFOQueue,
        PriorityQueue as PriorityQueue,
        QueueBase as QueueBase,
        RandomShuffleQueue as RandomShuffleQueue,
    )
    from plait._src.api.reductions import cumprod as cumprod, cumsum as cumsum
    from plait._src.api.sampling import (
        gamma as random_gamma,
        multinomial as multinomial,
        random_poisson as random_poisson,
        shuffle as random_shuffle,
    )
    from plait._src.api.segments import (
        invert_permutation as invert_permutation,
        unsorted_segment_sum as unsorted_segment_sum,
    )
    from plait._src.api.shape_assertions import (
        assert_proper_iterable as assert_proper_iterable,
        assert_same_float_dtype as assert_same_float_dtype,
        is_numeric_tensor as is_numeric_tensor,
    )
    from plait._src.api.sparse import (
        fill_empty_rows as sparse_fill_empty_rows,
        reorder as sparse_reorder,
        reshape as sparse_reshape,
        retain as sparse_retain,
        sparse_dense_matmul as sparse_tensor_dense_matmul,
        to_dense as sparse_tensor_to_dense,
        transpose as sparse_transpose,
    )
    from plait._src.api.sparse.layout import (
        reset_shape as sparse_reset_shape,
        slice as sparse_slice,
        to_indicator as sparse_to_indicator,
    )
    from plait._src.api.sparse.math import (
        mask as sparse_mask,
        maximum as sparse_maximum,
        minimum as sparse_minimum,
        softmax as sparse_softmax,
    )
    from plait._src.api.sparse.serialization import (
        deserialize_many_sparse as deserialize_many_sparse,
        serialize_many_sparse_v1 as serialize_many_sparse,
        serialize_sparse_v1 as serialize_sparse,
    )
    from plait._src.api.special import (
        betainc as betainc,
        digamma as digamma,
        igamma as igamma,
        igammac as igammac,
        lbeta as lbeta,
        lgamma as lgamma,
        polygamma as polygamma,
        zeta as zeta,
    )
    from plait._src.api.strings import (
        as_string as as_string,
        regex_replace as regex_replace,
        strip as string_strip,
        to_hash_bucket_fast as string_to_hash_bucket_fast,
        to_hash_bucket_strong as string_to_hash_bucket_strong,
    )
    from plait._src.api.summaries.protos import (
        Event as Event,
        HistogramProto as HistogramProto,
        LogMessage as LogMessage,
        SessionLog as SessionLog,
        Summary as Summary,
        SummaryMetadata as SummaryMetadata,
    )
    from plait._src.api.transcendental import (
        acos as acos,
        acosh as acosh,
        asin as asin,
        asinh as asinh,
        atan as atan,
        atan2 as atan2,
        atanh as atanh,
        cos as cos,
        cosh as cosh,
        erf as erf,
        erfc as erfc,
        exp as exp,
        expm1 as expm1,
        log as log,
        log1p as log1p,
        log_sigmoid as log_sigmoid,
        pow as pow,
        rsqrt as rsqrt,
        sigmoid as sigmoid,
        sin as sin,
        sinh as sinh,
        sqrt as sqrt,
        tan as tan,
        tanh as tanh,
    )
    from plait._src.api.v1.arrays import (
        batch_gather as batch_gather,
        boolean_mask as boolean_mask,
        constant as constant,
        convert_to_tensor as convert_to_tensor,
        expand_dims as expand_dims,
        gather as gather,
        gather_nd as gather_nd,
        lin_space as lin_space,
        matrix_band_part as matrix_band_part,
        ones_like as ones_like,
        pad as pad,
        reverse_sequence as reverse_sequence,
        reverse_v2 as reverse_v2,
        scatter_nd as scatter_nd,
        shape as shape,
        size as size,
        squeeze as squeeze,
        tensor_scatter_add as tensor_scatter_add,
        tensor_scatter_nd_add as tensor_scatter_nd_add,
        tensor_scatter_nd_sub as tensor_scatter_nd_sub,
        tensor_scatter_sub as tensor_scatter_sub,
        tensor_scatter_update as tensor_scatter_update,
        transpose as transpose,
        where as where,
        where_v2 as where_v2,
        zeros_like as zeros_like,
    )
    from plait._src.api.v1.control_flow import (
        cond as cond,
        gradients as gradients,
        py_func as py_func,
        while_loop as while_loop,
    )
    from plait._src.api.v1.counting import (
        assert_rank_in as assert_rank_in,
        batch_to_space as batch_to_space,
        bincount as bincount,
        confusion_matrix as confusion_matrix,
        space_to_batch as space_to_batch,
    )
    from plait._src.api.v1.debugging import (
        Print as Print,
        assert_equal as assert_equal,
        assert_greater as assert_greater,
        assert_greater_equal as assert_greater_equal,
        assert_less as assert_less,
        assert_less_equal as assert_less_equal,
        assert_near as assert_near,
        assert_negative as assert_negative,
        assert_non_negative as assert_non_negative,
        assert_non_positive as assert_non_positive,
        assert_none_equal as assert_none_equal,
        assert_positive as assert_positive,
        assert_rank as assert_rank,
        assert_rank_at_least as assert_rank_at_least,
        assert_scalar as assert_scalar,
        string_join as string_join,
    )
    from plait._src.api.v1.examples import (
        parse_example as parse_example,
        parse_single_example as parse_single_example,
    )
    from plait._src.api.v1.former_names import (
        add_check_numerics_ops as add_check_numerics_ops,
        assert_variables_initialized as assert_variables_initialized,
        batch_scatter_update as batch_scatter_update,
        clip_by_average_norm as clip_by_average_norm,
        container as container,
        convert_to_tensor_or_indexed_slices as convert_to_tensor_or_indexed_slices,
        convert_to_tensor_or_sparse_tensor as convert_to_tensor_or_sparse_tensor,
        count_up_to as count_up_to,
        dimension_at_index as dimension_at_index,
        dimension_value as dimension_value,
        op_scope as op_scope,
        scatter_nd_add as scatter_nd_add,
        scatter_nd_sub as scatter_nd_sub,
        scatter_nd_update as scatter_nd_update,
        sparse_matmul as sparse_matmul,
        string_to_hash_bucket as string_to_hash_bucket,
        to_complex64 as to_complex64,
        to_complex128 as to_complex128,
        verify_tensor_all_finite as verify_tensor_all_finite,
    )
    from plait._src.api.v1.graphs import (
        GraphKeys as GraphKeys,
        add_to_collection as add_to_collection,
        add_to_collections as add_to_collections,
        colocate_with as colocate_with,
        device as device,
        executing_eagerly_outside_functions as executing_eagerly_outside_functions,
        get_collection as get_collection,
        get_collection_ref as get_collection_ref,
        get_default_graph as get_default_graph,
        name_scope as name_scope,
        placeholder as placeholder,
        placeholder_with_default as placeholder_with_default,
        reset_default_graph as reset_default_graph,
        tuple as tuple,
    )
    from plait._src.api.v1.image import extract_image_patches as extract_image_patches
    from plait._src.api.v1.initializers import orthogonal_initializer as orthogonal_initializer
    from plait._src.api.v1.inputs.readers import (
        FixedLengthRecordReader as FixedLengthRecordReader,
        IdentityReader as IdentityReader,
        ReaderBase as ReaderBase,
        TextLineReader as TextLineReader,
        TFRecordReader as TFRecordReader,
        WholeFileReader as WholeFileReader,
    )
    from plait._src.api.v1.logs import get_logger as get_logger
    from plait._src.api.v1.math import (
        add as add,
        arg_max as arg_max,
        arg_min as arg_min,
        argmax as argmax,
        argmin as argmin,
        count_nonzero as count_nonzero,
        div as div,
        div_no_nan as div_no_nan,
        floor_div as floor_div,
        matmul as matmul,
        norm as norm,
        reduce_all as reduce_all,
        reduce_any as reduce_any,
        reduce_logsumexp as reduce_logsumexp,
        reduce_max as reduce_max,
        reduce_mean as reduce_mean,
        reduce_min as reduce_min,
        reduce_prod as reduce_prod,
        reduce_sum as reduce_sum,
        to_bfloat16 as to_bfloat16,
        to_double as to_double,
        to_float as to_float,
        to_int32 as to_int32,
        to_int64 as to_int64,
    )
    from plait._src.api.v1.partitioners import (
        fixed_size_partitioner as fixed_size_partitioner,
        min_max_variable_partitioner as min_max_variable_partitioner,
        variable_axis_size_partitioner as variable_axis_size_partitioner,
    )
    from plait._src.api.v1.pixel_blocks import (
        depth_to_space as depth_to_space,
        space_to_depth as space_to_depth,
    )
    from plait._src.api.v1.random import (
        get_seed as get_seed,
        random_normal as random_normal,
        random_uniform as random_uniform,
        set_random_seed as set_random_seed,
        truncated_normal as truncated_normal,
    )
    from plait._src.api.v1.sparse import (
        merge as sparse_merge,
        reduce_max_sparse as sparse_reduce_max_sparse,
        reduce_sum_sparse as sparse_reduce_sum_sparse,
        segment_mean as sparse_segment_mean,
        segment_sqrt_n as sparse_segment_sqrt_n,
        segment_sum as sparse_segment_sum,
        sparse_add as sparse_add,
        sparse_concat as sparse_concat,
        sparse_placeholder as sparse_placeholder,
        sparse_reduce_max as sparse_reduce_max,
        sparse_reduce_sum as sparse_reduce_sum,
        sparse_to_dense as sparse_to_dense,
        split as sparse_split,
    )
    from plait._src.api.v1.strings import (
        decode_csv as decode_csv,
        decode_raw as decode_raw,
        reduce_join as reduce_join,
        string_split as string_split,
        string_to_number as string_to_number,
        substr as substr,
    )
    from plait._src.api.v1.templates import make_template as make_template
    from plait._src.api.v1.variable_scopes import (
        AUTO_REUSE as AUTO_REUSE,
        VariableScope as VariableScope,
        create_partitioned_variables as create_partitioned_variables,
        get_local_variable as get_local_variable,
        get_variable as get_variable,
        get_variable_scope as get_variable_scope,
        no_regularizer as no_regularizer,
        variable_op_scope as variable_op_scope,
        variable_scope as variable_scope,
    )
    from plait._src.api.v1.variables import (
        Variable as Variable,
        all_variables as all_variables,
        assign as assign,
        assign_add as assign_add,
        assign_sub as assign_sub,
        global_variables as global_variables,
        global_variables_initializer as global_variables_initializer,
        initialize_all_variables as initialize_all_variables,
        initialize_local_variables as initialize_local_variables,
        initialize_variables as initialize_variables,
        is_variable_initialized as is_variable_initialized,
        local_variables as local_variables,
        local_variables_initializer as local_variables_initializer,
        model_variables as model_variables,
        moving_average_variables as moving_average_variables,
        report_uninitialized_variables as report_uninitialized_variables,
        scatter_add as scatter_add,
        scatter_div as scatter_div,
        scatter_max as scatter_max,
        scatter_min as scatter_min,
        scatter_mul as scatter_mul,
        scatter_sub as scatter_sub,
        scatter_update as scatter_update,
        trainable_variables as trainable_variables,
        variables_initializer as variables_initializer,
    )
    from plait._src.api.v1.wrapping import wrap_function as wrap_function
    from plait._src.api.version import (
        COMPILER_VERSION as COMPILER_VERSION,
        COMPILER_VERSION as __compiler_version__,
        GIT_VERSION as GIT_VERSION,
        GIT_VERSION as __git_version__,
        VERSION as VERSION,
        VERSION as __version__,
    )
    from plait._src.api.volumes import extract_volume_patches as extract_volume_patches
    from plait._src.autodiff.registered import RegisterGradient as RegisterGradient
    from plait._src.core.device_specs import DeviceSpec as DeviceSpec
    from plait._src.core.dtypes import (
        DType as DType,
        as_dtype as as_dtype,
        bfloat16 as bfloat16,
        bool as bool,
        complex64 as complex64,
        complex128 as complex128,
        float16 as float16,
        float16 as half,
        float32 as float32,
        float64 as double,
        float64 as float64,
        int8 as int8,
        int16 as int16,
        int32 as int32,
        int64 as int64,
        qint8 as qint8,
        qint16 as qint16,
        qint32 as qint32,
        quint8 as quint8,
        quint16 as quint16,
        resource as resource,
        string as string,
        uint8 as uint8,
        uint16 as uint16,
        uint32 as uint32,
        uint64 as uint64,
        variant as variant,
    )
    from plait._src.core.errors import OpError as OpError
    from plait._src.core.graph import Graph as Graph
    from plait._src.core.indexed_slices import IndexedSlices as IndexedSlices
    from plait._src.core.node import Node as Operation
    from plait._src.core.tensor import Tensor as Tensor
    from plait._src.core.tensor_shape import Dimension as Dimension, TensorShape as TensorShape
    from plait._src.frontend.behavior import (
        control_flow_v2_enabled as control_flow_v2_enabled,
        disable_control_flow_v2 as disable_control_flow_v2,
        disable_eager_execution as disable_eager_execution,
        disable_resource_variables as disable_resource_variables,
        disable_tensor_equality as disable_tensor_equality,
        disable_v2_behavior as disable_v2_behavior,
        disable_v2_tensorshape as disable_v2_tensorshape,
        enable_control_flow_v2 as enable_control_flow_v2,
        enable_eager_execution as enable_eager_execution,
        enable_resource_variables as enable_resource_variables,
        enable_tensor_equality as enable_tensor_equality,
        enable_v2_behavior as enable_v2_behavior,
        enable_v2_tensorshape as enable_v2_tensorshape,
        resource_variables_enabled as resource_variables_enabled,
    )
    from plait._src.frontend.cases import case as case, switch_case as switch_case
    from plait._src.frontend.composite_specs import (
        IndexedSlicesSpec as IndexedSlicesSpec,
        TensorArraySpec as TensorArraySpec,
        type_spec_from_value as type_spec_from_value,
    )
    from plait._src.frontend.critical_sections import CriticalSection as CriticalSection
    from plait._src.frontend.custom_gradients import (
        custom_gradient as custom_gradient,
        grad_pass_through as grad_pass_through,
        no_gradient as NoGradient,
        no_gradient as NotDifferentiable,
        no_gradient as no_gradient,
        recompute_grad as recompute_grad,
    )
    from plait._src.frontend.function import function as function
    from plait._src.frontend.functional_ops import (
        foldl as foldl,
        foldr as foldr,
        map_fn as map_fn,
        scan as scan,
    )
    from plait._src.frontend.gradients import (
        AggregationMethod as AggregationMethod,
        UnconnectedGradients as UnconnectedGradients,
        hessians_v1 as hessians,
    )
    from plait._src.frontend.graph_defs import (
        GRAPH_DEF_VERSION as GRAPH_DEF_VERSION,
        GRAPH_DEF_VERSION_MIN_CONSUMER as GRAPH_DEF_VERSION_MIN_CONSUMER,
        GRAPH_DEF_VERSION_MIN_PRODUCER as GRAPH_DEF_VERSION_MIN_PRODUCER,
    )
    from plait._src.frontend.importer import import_graph_def as import_graph_def
    from plait._src.frontend.init_scopes import init_scope as init_scope
    from plait._src.frontend.module import Module as Module
    from plait._src.frontend.python_ops import (
        numpy_function as numpy_function,
        py_function as py_function,
    )
    from plait._src.frontend.ragged_tensor import (
        RaggedTensor as RaggedTensor,
        RaggedTensorSpec as RaggedTensorSpec,
    )
    from plait._src.frontend.scopes import (
        control_dependencies as control_dependencies,
        executing_eagerly as executing_eagerly,
        group as group,
        no_op as no_op,
    )
    from plait._src.frontend.session import (
        InteractiveSession as InteractiveSession,
        Session as Session,
        get_default_session as get_default_session,
    )
    from plait._src.frontend.sparse_tensor import (
        SparseTensor as SparseTensor,
        SparseTensorSpec as SparseTensorSpec,
        SparseTensorValue as SparseTensorValue,
    )
    from plait._src.frontend.specs import TensorSpec as TensorSpec
    from plait._src.frontend.tape import GradientTape as GradientTape
    from plait._src.frontend.tensor_array import TensorArray as TensorArray
    from plait._src.frontend.trace_types import TypeSpec as TypeSpec
    from plait._src.frontend.variable_creators import (
        variable_creator_scope as variable_creator_scope,
    )
    from plait._src.frontend.variables import (
        VariableAggregation as VariableAggregation,
        VariableSynchronization as VariableSynchronization,
    )
    from plait._src.frontend.vectorizing import vectorized_map as vectorized_map
    from plait.compat.v1 import (
        app as app,
        bitwise as bitwise,
        contrib as contrib,
        data as data,
        debugging as debugging,
        distributions as distributions,
        estimator as estimator,
        flags as flags,
        gfile as gfile,
        graph_util as graph_util,
        image as image,
        initializers as initializers,
        io as io,
        keras as keras,
        layers as layers,
        linalg as linalg,
        logging as logging,
        lookup as lookup,
        losses as losses,
        manip as manip,
        math as math,
        metrics as metrics,
        nn as nn,
        python_io as python_io,
        ragged as ragged,
        random as random,
        resource_loader as resource_loader,
        saved_model as saved_model,
        sets as sets,
        signal as signal,
        sparse as sparse,
        spectral as spectral,
        strings as strings,
        summary as summary,
        test as test,
        train as train,
    )

export(globals())
