"""Version 1's `tf.keras.utils`: custom objects and one-hot labels."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.v1.keras.identifiers import get_custom_objects as get_custom_objects
    from plait._src.api.v1.keras.labels import to_categorical as to_categorical

export(globals())
