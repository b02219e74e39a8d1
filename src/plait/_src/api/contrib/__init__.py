"""What TensorFlow 1 kept under `tf.contrib`."""
