"""Small image files, and what TensorFlow decodes from them or encodes.

To store both: write the files with `.venv/bin/python tests/api/image_files.py files`, and then
add the answers with `PYTHON_WITH_TENSORFLOW tests/api/image_files.py answers`.
"""

import io
import struct
import sys
import zlib
from pathlib import Path

import numpy as np

STORE = Path(__file__).with_name("image_files.npz")
PIXELS = np.random.RandomState(0).randint(0, 65536, (9, 11, 4)).astype(np.uint16)
BYTES = (PIXELS >> 8).astype(np.uint8)
ACCURATE = {"dct_method": "INTEGER_ACCURATE"}


def png(width, height, depth, kind, rows):
    chunks = [b"IHDR" + struct.pack(">IIBB3x", width, height, depth, kind)]
    chunks += [b"IDAT" + zlib.compress(rows), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(x) - 4) + x + struct.pack(">I", zlib.crc32(x)) for x in chunks
    )


def make_files():
    from PIL import Image

    def saved(image, kind, **options):
        image.save(file := io.BytesIO(), kind, **options)
        return file.getvalue()

    full = Image.fromarray(BYTES)
    color, few = full.convert("RGB"), full.convert("RGB").quantize(7)
    files = {f"{m}.png": saved(full.convert(m), "PNG") for m in ("1", "L", "LA", "RGB", "RGBA")}
    files |= {f"{m}.bmp": saved(full.convert(m), "BMP") for m in ("L", "RGB", "RGBA")}
    files |= {f"{m}.jpeg": saved(full.convert(m), "JPEG") for m in ("L", "RGB")}
    for channels, kind in enumerate((0, 4, 2, 6), 1):
        rows = b"".join(b"\0" + row[:, :channels].astype(">u2").tobytes() for row in PIXELS)
        files[f"deep{channels}.png"] = png(11, 9, 16, kind, rows)
    return files | {
        "palette.png": saved(few, "PNG"),
        "clear palette.png": saved(few, "PNG", transparency=2),
        "clear.png": saved(color, "PNG", transparency=color.getpixel((1, 1))),
        "moving.gif": saved(few, "GIF", save_all=True, append_images=[few.rotate(180)]),
    }


def calls(name):
    """The functions of `tf.io` to try on a file, with their keywords."""
    if name.endswith("jpeg"):
        for options in ({}, {"channels": 1}, {"channels": 3}, {"ratio": 2}, {"ratio": 3}):
            yield "decode_jpeg", options | ACCURATE
        yield "decode_jpeg", {"fancy_upscaling": False}
        return
    for channels in (0, 1, 3, 4):
        yield "decode_image", {"channels": channels}
    yield "decode_image", {"dtype": "uint16"}
    yield "decode_image", {"dtype": "float32", "expand_animations": False}
    for function in ("decode_png", "decode_gif", "decode_bmp"):
        yield function, {}


def outcome(tf, data, function, options):
    try:
        return getattr(tf.io, function)(data, **options).numpy()
    except tf.errors.OpError as error:
        return np.array(type(error).__name__)


ENCODINGS = [{}, {"quality": 40, "chroma_downsampling": False, "density_unit": "cm"}]

if __name__ == "__main__":
    if sys.argv[1] == "files":
        store = {name: np.frombuffer(data, np.uint8) for name, data in make_files().items()}
    else:
        import tensorflow

        store = {name: data for name, data in np.load(STORE).items() if ":" not in name}
        for name, data in list(store.items()):
            outcomes = [outcome(tensorflow, data.tobytes(), *call) for call in calls(name)]
            store |= {f"{name}:{index}": value for index, value in enumerate(outcomes)}
        for index, options in enumerate(ENCODINGS):
            data = tensorflow.io.encode_jpeg(BYTES[..., :3], **options).numpy()
            store[f"encoded:{index}"] = np.frombuffer(data, np.uint8)
    np.savez_compressed(STORE, **store)
