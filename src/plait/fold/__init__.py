"""TensorFlow Fold's blocks: describe the work for one example, and have it batched."""

from plait._src.fold.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.fold.block_compiler import Compiler as Compiler
    from plait._src.fold.blocks import (
        RNN as RNN,
        AllOf as AllOf,
        Block as Block,
        Broadcast as Broadcast,
        Composition as Composition,
        Concat as Concat,
        Fold as Fold,
        ForwardDeclaration as ForwardDeclaration,
        FromTensor as FromTensor,
        Function as Function,
        GetItem as GetItem,
        Identity as Identity,
        InputTransform as InputTransform,
        Length as Length,
        Map as Map,
        Max as Max,
        Mean as Mean,
        Metric as Metric,
        Min as Min,
        NGrams as NGrams,
        Nth as Nth,
        OneHot as OneHot,
        OneHotFromList as OneHotFromList,
        OneOf as OneOf,
        Optional as Optional,
        PerExample as PerExample,
        Pipe as Pipe,
        Record as Record,
        Reduce as Reduce,
        Scalar as Scalar,
        SerializedMessageToTree as SerializedMessageToTree,
        Slice as Slice,
        Stack as Stack,
        Sum as Sum,
        Tensor as Tensor,
        Vector as Vector,
        Void as Void,
        Zeros as Zeros,
        Zip as Zip,
        ZipWith as ZipWith,
        convert_to_block as convert_to_block,
    )
    from plait._src.fold.builders import (
        build_learning_rate_decay_from_params as build_learning_rate_decay_from_params,
        build_optimizer_from_params as build_optimizer_from_params,
    )
    from plait._src.fold.fractal_net import FractalNet as FractalNet
    from plait._src.fold.io_base import IOBase as IOBase
    from plait._src.fold.layers import (
        Layer as Layer,
        ScopedLayer as ScopedLayer,
        TensorToTensorLayer as TensorToTensorLayer,
        create_variable_scope as create_variable_scope,
        get_local_arguments as get_local_arguments,
    )
    from plait._src.fold.plan_options import (
        define_plan_flags as define_plan_flags,
        plan_default_params as plan_default_params,
    )
    from plait._src.fold.plans import (
        EvalPlan as EvalPlan,
        InferPlan as InferPlan,
        Plan as Plan,
        TrainPlan as TrainPlan,
    )
    from plait._src.fold.result_types import (
        BroadcastSequenceType as BroadcastSequenceType,
        PyObjectType as PyObjectType,
        ResultType as ResultType,
        SequenceType as SequenceType,
        TensorType as TensorType,
        TupleType as TupleType,
        VoidType as VoidType,
        canonicalize_type as canonicalize_type,
        convert_to_type as convert_to_type,
    )
    from plait._src.fold.utilities import (
        EdibleIterator as EdibleIterator,
        epochs as epochs,
        group_by_batches as group_by_batches,
        parse_spec as parse_spec,
    )
    from plait._src.fold.weighted_layers import FC as FC, Embedding as Embedding
    from plait.fold import loom as loom

export(globals())
