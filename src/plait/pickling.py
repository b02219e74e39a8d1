"""The functions that pickles name. Files refer to them, so they keep their names and arguments."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.core.pickling import restore as restore
    from plait._src.frontend.pickling import (
        restore_tensor as restore_tensor,
        restore_variable as restore_variable,
    )

export(globals())
