"""`tf.compat.v2` is the top level itself."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait import *  # noqa: F403

sys.modules[__name__] = sys.modules["plait"]
