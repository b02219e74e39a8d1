"""`tf.experimental.numpy`: NumPy's functions and promotion, on tensors."""
