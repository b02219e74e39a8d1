"""The few private modules of TensorFlow that other code names."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait.python import (
        eager as eager,
        framework as framework,
        ops as ops,
        saved_model as saved_model,
    )

export(globals())
