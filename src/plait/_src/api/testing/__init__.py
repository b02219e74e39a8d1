"""`tf.test`: the base class and the tools of programs' own unit tests."""
