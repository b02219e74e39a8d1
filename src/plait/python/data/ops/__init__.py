"""TensorFlow's private modules for datasets and iterators."""
