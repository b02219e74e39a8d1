"""The functions that TensorFlow 1.15 has alone, or with another signature."""
