"""An ordinary Keras program: fit a recurrent model, save it, and export it for `plait run`.

    plait python examples/keras_project.py FOLDER

It learns whether a noisy wave is slow or fast.
"""

import sys
from pathlib import Path

import numpy as np
from tensorflow import keras

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "waves")
folder.mkdir(parents=True, exist_ok=True)
keras.utils.set_random_seed(0)

is_fast = np.random.randint(2, size=1000)
angles = np.outer(0.4 + 0.4 * is_fast, np.arange(24)) + np.random.uniform(0, 6, (1000, 1))
waves = (np.sin(angles) + np.random.normal(0, 0.3, angles.shape)).astype("float32")[..., None]

model = keras.Sequential(
    [keras.Input((None, 1)), keras.layers.GRU(16), keras.layers.Dense(1, activation="sigmoid")]
)
model.compile(keras.optimizers.Adam(0.02), "binary_crossentropy", metrics=["accuracy"])
model.fit(waves[:800], is_fast[:800], epochs=6, verbose=2)
model.save(folder / "waves.keras")
model.export(folder / "exported", verbose=False)

loaded = keras.models.load_model(folder / "waves.keras")
print(f"Right on {loaded.evaluate(waves[800:], is_fast[800:], verbose=0)[1]:.1%} of new waves.")
