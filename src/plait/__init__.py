"""TensorFlow programs and models, without TensorFlow. These are TensorFlow 2's names."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from plait import (
        audio as audio,
        autodiff as autodiff,
        autograph as autograph,
        bitwise as bitwise,
        compat as compat,
        config as config,
        data as data,
        debugging as debugging,
        distribute as distribute,
        dtypes as dtypes,
        errors as errors,
        estimator as estimator,
        experimental as experimental,
        fold as fold,
        graph_util as graph_util,
        image as image,
        initializers as initializers,
        io as io,
        linalg as linalg,
        lookup as lookup,
        math as math,
        nest as nest,
        nn as nn,
        optimizers as optimizers,
        pickling as pickling,
        queue as queue,
        ragged as ragged,
        random as random,
        raw_ops as raw_ops,
        saved_model as saved_model,
        sets as sets,
        shapes as shapes,
        signal as signal,
        sparse as sparse,
        strings as strings,
        summary as summary,
        sysconfig as sysconfig,
        test as test,
        train as train,
        types as types,
        version as version,
    )
    from plait._src.api.alignments import edit_distance as edit_distance
    from plait._src.api.arrays import (
        broadcast_dynamic_shape as broadcast_dynamic_shape,
        broadcast_static_shape as broadcast_static_shape,
        broadcast_to as broadcast_to,
        concat as concat,
        ensure_shape as ensure_shape,
        expand_dims as expand_dims,
        identity as identity,
        identity_n as identity_n,
        pad as pad,
        rank as rank,
        repeat as repeat,
        reshape as reshape,
        reverse as reverse,
        shape as shape,
        shape_n as shape_n,
        size as size,
        split as split,
        squeeze as squeeze,
        stack as stack,
        stop_gradient as stop_gradient,
        tile as tile,
        transpose as transpose,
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
    )
    from plait._src.api.clock import timestamp as timestamp
    from plait._src.api.complex_parts import complex as complex
    from plait._src.api.convolution_parts import conv as conv
    from plait._src.api.counting import (
        histogram_fixed_width as histogram_fixed_width,
        histogram_fixed_width_bins as histogram_fixed_width_bins,
        searchsorted as searchsorted,
        unique_with_counts as unique_with_counts,
        unravel_index as unravel_index,
    )
    from plait._src.api.creation import (
        constant as constant,
        convert_to_tensor as convert_to_tensor,
        eye as eye,
        fill as fill,
        get_static_value as get_static_value,
        is_tensor as is_tensor,
        linspace as linspace,
        meshgrid as meshgrid,
        one_hot as one_hot,
        ones as ones,
        ones_like as ones_like,
        range as range,
        sequence_mask as sequence_mask,
        zeros as zeros,
        zeros_like as zeros_like,
    )
    from plait._src.api.custom_conversions import (
        register_tensor_conversion_function as register_tensor_conversion_function,
    )
    from plait._src.api.data.iterators import OptionalSpec as OptionalSpec
    from plait._src.api.data.structure import NoneTensorSpec as NoneTensorSpec
    from plait._src.api.debugging import (
        Assert as Assert,
        assert_equal as assert_equal,
        assert_greater as assert_greater,
        assert_less as assert_less,
        assert_rank as assert_rank,
    )
    from plait._src.api.einsum import einsum as einsum
    from plait._src.api.indexing import (
        boolean_mask as boolean_mask,
        gather as gather,
        gather_nd as gather_nd,
        newaxis as newaxis,
        scatter_nd as scatter_nd,
        slice as slice,
        strided_slice as strided_slice,
        tensor_scatter_nd_add as tensor_scatter_nd_add,
        tensor_scatter_nd_max as tensor_scatter_nd_max,
        tensor_scatter_nd_min as tensor_scatter_nd_min,
        tensor_scatter_nd_sub as tensor_scatter_nd_sub,
        tensor_scatter_nd_update as tensor_scatter_nd_update,
        where as where,
    )
    from plait._src.api.interchange import (
        is_symbolic_tensor as is_symbolic_tensor,
        make_ndarray as make_ndarray,
        make_tensor_proto as make_tensor_proto,
    )
    from plait._src.api.layouts import (
        batch_to_space as batch_to_space,
        bitcast as bitcast,
        guarantee_const as guarantee_const,
        parallel_stack as parallel_stack,
        required_space_to_batch_paddings as required_space_to_batch_paddings,
        space_to_batch as space_to_batch,
        space_to_batch_nd as space_to_batch_nd,
    )
    from plait._src.api.linalg import matmul as matmul, norm as norm, tensordot as tensordot
    from plait._src.api.math import (
        abs as abs,
        add as add,
        add_n as add_n,
        cast as cast,
        divide as divide,
        equal as equal,
        floor as floor,
        greater as greater,
        greater_equal as greater_equal,
        less as less,
        less_equal as less_equal,
        logical_and as logical_and,
        logical_not as logical_not,
        logical_or as logical_or,
        maximum as maximum,
        minimum as minimum,
        multiply as multiply,
        negative as negative,
        not_equal as not_equal,
        realdiv as realdiv,
        round as round,
        saturate_cast as saturate_cast,
        scalar_mul as scalar_mul,
        sign as sign,
        square as square,
        subtract as subtract,
        truediv as truediv,
        truncatediv as truncatediv,
        truncatemod as truncatemod,
    )
    from plait._src.api.matrices import (
        eig as eig,
        eigvals as eigvals,
        sqrtm as matrix_square_root,
    )
    from plait._src.api.ordering import (
        argsort as argsort,
        reverse_sequence as reverse_sequence,
        roll as roll,
        sort as sort,
        unique as unique,
    )
    from plait._src.api.partitions import (
        dynamic_partition as dynamic_partition,
        dynamic_stitch as dynamic_stitch,
    )
    from plait._src.api.printing import print as print
    from plait._src.api.reductions import (
        argmax as argmax,
        argmin as argmin,
        cumsum as cumsum,
        reduce_all as reduce_all,
        reduce_any as reduce_any,
        reduce_logsumexp as reduce_logsumexp,
        reduce_max as reduce_max,
        reduce_mean as reduce_mean,
        reduce_min as reduce_min,
        reduce_prod as reduce_prod,
        reduce_sum as reduce_sum,
    )
    from plait._src.api.statistics import approx_top_k as approx_top_k
    from plait._src.api.strings import as_string as as_string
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
        exp as exp,
        pow as pow,
        sigmoid as sigmoid,
        sin as sin,
        sinh as sinh,
        sqrt as sqrt,
        tan as tan,
        tanh as tanh,
    )
    from plait._src.api.v1.logs import get_logger as get_logger
    from plait._src.api.v2_initializers import (
        constant_initializer as constant_initializer,
        ones_initializer as ones_initializer,
        random_normal_initializer as random_normal_initializer,
        random_uniform_initializer as random_uniform_initializer,
        zeros_initializer as zeros_initializer,
    )
    from plait._src.api.version import (
        COMPILER_VERSION as __compiler_version__,
        GIT_VERSION as __git_version__,
        VERSION as __version__,
    )
    from plait._src.api.volumes import extract_volume_patches as extract_volume_patches
    from plait._src.autodiff.registered import RegisterGradient as RegisterGradient
    from plait._src.cli.aliasing import install as install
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
    from plait._src.core.graph import Graph as Graph
    from plait._src.core.indexed_slices import IndexedSlices as IndexedSlices
    from plait._src.core.node import Node as Operation
    from plait._src.core.tensor import Tensor as Tensor
    from plait._src.core.tensor_shape import TensorShape as TensorShape
    from plait._src.frontend.cases import case as case, switch_case as switch_case
    from plait._src.frontend.composite_specs import (
        IndexedSlicesSpec as IndexedSlicesSpec,
        TensorArraySpec as TensorArraySpec,
        type_spec_from_value as type_spec_from_value,
    )
    from plait._src.frontend.control_flow import cond as cond, while_loop as while_loop
    from plait._src.frontend.critical_sections import CriticalSection as CriticalSection
    from plait._src.frontend.custom_gradients import (
        custom_gradient as custom_gradient,
        grad_pass_through as grad_pass_through,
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
        gradients as gradients,
        hessians as hessians,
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
        device as device,
        executing_eagerly as executing_eagerly,
        get_current_name_scope as get_current_name_scope,
        group as group,
        inside_function as inside_function,
        name_scope as name_scope,
        no_op as no_op,
        tuple as tuple,
    )
    from plait._src.frontend.sparse_tensor import (
        SparseTensor as SparseTensor,
        SparseTensorSpec as SparseTensorSpec,
    )
    from plait._src.frontend.specs import TensorSpec as TensorSpec
    from plait._src.frontend.tape import GradientTape as GradientTape
    from plait._src.frontend.tensor_array import TensorArray as TensorArray
    from plait._src.frontend.trace_types import TypeSpec as TypeSpec
    from plait._src.frontend.variable_creators import (
        variable_creator_scope as variable_creator_scope,
    )
    from plait._src.frontend.variables import (
        Variable as Variable,
        VariableAggregation as VariableAggregation,
        VariableSynchronization as VariableSynchronization,
    )
    from plait._src.frontend.vectorizing import vectorized_map as vectorized_map

    # These are Keras's, which is optional and has no types.
    keras: Any
    losses: Any
    metrics: Any

export(globals())
