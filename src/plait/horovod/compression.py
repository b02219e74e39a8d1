"""How tensors travel in a reduction."""

from plait._src.parallel.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.parallel.collectives import Compression as Compression

export(globals())
