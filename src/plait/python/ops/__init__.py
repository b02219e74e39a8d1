"""TensorFlow's private modules for ops and variables."""
