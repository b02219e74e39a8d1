"""The loom: the layer under blocks, which runs like operations of many graphs as one call."""

from plait._src.fold.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.fold.loom_api import (
        Loom as Loom,
        LoomOp as LoomOp,
        PassThroughLoomOp as PassThroughLoomOp,
        TypeShape as TypeShape,
    )
    from plait._src.fold.weaver import Weaver as Weaver

export(globals())
