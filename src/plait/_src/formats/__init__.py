"""TensorFlow's files, as bytes and protobuf messages."""
