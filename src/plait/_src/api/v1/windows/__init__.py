"""The layers of `tf.layers` that slide a window: convolutions and pools."""
