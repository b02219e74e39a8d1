"""Version 1's `tf.strings`: string tensors."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.strings import as_string as as_string, format as format, join as join

export(globals())
