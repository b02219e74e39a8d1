"""TensorFlow's private modules for eager execution."""
