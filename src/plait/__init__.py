"""TensorFlow programs and models, without TensorFlow."""
