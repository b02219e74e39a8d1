"""TensorFlow's private modules, which programs import all the same."""
