"""TensorFlow's Python functions, written in ops."""
