"""`tf.types.experimental`: the classes of functions and of their arguments' types."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.annotations import TensorLike as TensorLike
    from plait._src.frontend.concrete_function import ConcreteFunction as ConcreteFunction
    from plait._src.frontend.function import (
        Function as GenericFunction,
        Function as PolymorphicFunction,
    )
    from plait._src.frontend.function_types import FunctionType as FunctionType
    from plait._src.frontend.trace_types import TraceType as TraceType

export(globals())
