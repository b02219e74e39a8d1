"""What Keras needs of TensorFlow beyond its public API. `table.py` says where it appears."""
