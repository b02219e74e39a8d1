"""The few private modules of TensorFlow that other code names."""
