"""TensorFlow's private modules for graphs and tensors."""
