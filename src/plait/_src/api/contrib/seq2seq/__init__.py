"""`tf.contrib.seq2seq` and `legacy_seq2seq`: decoders, attention and their losses."""
