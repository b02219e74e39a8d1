"""`slim.model_analyzer`."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.contrib.reports import (
        analyze_vars as analyze_vars,
        tensor_description as tensor_description,
    )

export(globals())
