"""From tensors to `TensorInfo`, and back."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.saving.signature_defs import (
        build_tensor_info as build_tensor_info,
        get_tensor_from_tensor_info as get_tensor_from_tensor_info,
    )

export(globals())
