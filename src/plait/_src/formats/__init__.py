"""TensorFlow's files, as bytes and protobuf messages."""

uses_default_pool = False
"""Whether messages join protobuf's default pool, where real TensorFlow's would clash with them."""
