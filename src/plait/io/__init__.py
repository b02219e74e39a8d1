"""`tf.io`: files."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.image.codecs import (
        decode_bmp as decode_bmp,
        decode_gif as decode_gif,
        decode_image as decode_image,
        decode_jpeg as decode_jpeg,
        decode_png as decode_png,
        encode_jpeg as encode_jpeg,
        encode_png as encode_png,
        read_file as read_file,
        write_file as write_file,
    )
    from plait._src.api.parsing import decode_csv as decode_csv, decode_raw as decode_raw
    from plait.io import gfile as gfile

export(globals())
