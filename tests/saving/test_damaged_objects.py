import random
import shutil
from pathlib import Path

import plait as tf


def test_a_flipped_bit_loads_or_is_blamed_on_the_model(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "stored/plait_module", tmp_path / "mine")
    path, generator, messages = folder / "saved_model.pb", random.Random(0), []
    whole = path.read_bytes()
    for _ in range(100):
        data = bytearray(whole)
        # The object graph comes last.
        data[-generator.randrange(1, len(whole) // 3)] ^= 1 << generator.randrange(8)
        path.write_bytes(data)
        try:
            tf.saved_model.load(folder)
        except (OSError, ValueError, tf.errors.OpError) as error:
            messages.append(str(error))
    assert messages and not "\n".join(text for text in messages if "mine" not in text)
