"""Version 1's `tf.keras.utils`: the names that a program adds to Keras's own."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.v1.keras.identifiers import get_custom_objects as get_custom_objects

export(globals())
