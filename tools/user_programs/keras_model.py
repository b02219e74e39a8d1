"""Fits y = 3x + 2 with Keras, and reads the model back from its file."""

import numpy as np
import tensorflow as tf

x = np.linspace(-1, 1, 16, dtype="float32")[:, None]
model = tf.keras.Sequential([tf.keras.Input([1]), tf.keras.layers.Dense(1)])
model.compile(tf.keras.optimizers.SGD(0.5), "mse")
model.fit(x, 3 * x + 2, epochs=40, verbose=0)
model.save("line.keras")
y = tf.keras.models.load_model("line.keras").predict(np.float32([[2]]), verbose=0)
print(f"y(2) = {y.item():.3f}")
