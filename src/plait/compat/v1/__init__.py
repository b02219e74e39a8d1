"""TensorFlow 1.15's names. Importing them changes no behaviour: `plait python --v1` does."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait import (
        compat as compat,
        config as config,
        dtypes as dtypes,
        errors as errors,
        io as io,
        nest as nest,
        raw_ops as raw_ops,
        version as version,
    )
    from plait._src.api.clipping import (
        clip_by_global_norm as clip_by_global_norm,
        clip_by_norm as clip_by_norm,
        clip_by_value as clip_by_value,
        global_norm as global_norm,
    )
    from plait._src.api.linalg import matrix_transpose as matrix_transpose, tensordot as tensordot
    from plait._src.api.math import (
        abs as abs,
        accumulate_n as accumulate_n,
        add as add,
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
    from plait._src.api.protos import (
        AttrValue as AttrValue,
        ConfigProto as ConfigProto,
        GPUOptions as GPUOptions,
        GraphDef as GraphDef,
        GraphOptions as GraphOptions,
        NameAttrList as NameAttrList,
        NodeDef as NodeDef,
        OptimizerOptions as OptimizerOptions,
        RunMetadata as RunMetadata,
        RunOptions as RunOptions,
    )
    from plait._src.api.reductions import cumprod as cumprod, cumsum as cumsum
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
    from plait._src.api.v1.math import (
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
    from plait._src.api.v1.variable_scopes import (
        AUTO_REUSE as AUTO_REUSE,
        VariableScope as VariableScope,
        get_local_variable as get_local_variable,
        get_variable as get_variable,
        get_variable_scope as get_variable_scope,
        no_regularizer as no_regularizer,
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
        trainable_variables as trainable_variables,
        variables_initializer as variables_initializer,
    )
    from plait._src.api.version import VERSION as VERSION, VERSION as __version__
    from plait._src.core.conversion import convert_to_tensor as convert_to_tensor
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
    from plait._src.frontend.importer import import_graph_def as import_graph_def
    from plait._src.frontend.module import Module as Module
    from plait._src.frontend.scopes import (
        control_dependencies as control_dependencies,
        executing_eagerly as executing_eagerly,
        group as group,
        init_scope as init_scope,
        no_op as no_op,
    )
    from plait._src.frontend.session import (
        InteractiveSession as InteractiveSession,
        Session as Session,
        get_default_session as get_default_session,
    )
    from plait._src.frontend.specs import TensorSpec as TensorSpec
    from plait._src.frontend.variables import (
        VariableAggregation as VariableAggregation,
        VariableSynchronization as VariableSynchronization,
    )
    from plait.compat.v1 import (
        gfile as gfile,
        initializers as initializers,
        linalg as linalg,
        math as math,
    )

export(globals())
