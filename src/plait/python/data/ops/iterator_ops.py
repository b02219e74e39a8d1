"""Where TensorFlow keeps `Iterator`, which names this module as its own under the launcher."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.data.iterators import Iterator as Iterator

export(globals())
