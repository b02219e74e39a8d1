"""`tf.contrib.rnn`: the cells and wrappers that core TensorFlow lacks."""
