"""`tf.compat.v2` is the top level itself."""

import sys

sys.modules[__name__] = sys.modules["plait"]
