"""`tf.audio`: WAV files."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.audio import decode_wav as decode_wav, encode_wav as encode_wav

export(globals())
