"""TensorFlow's private modules for input pipelines."""
