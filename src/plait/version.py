"""`tf.version`: the release of TensorFlow that plait answers as."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.version import (
        COMPILER_VERSION as COMPILER_VERSION,
        GIT_VERSION as GIT_VERSION,
        VERSION as VERSION,
    )
    from plait._src.frontend.graph_defs import (
        GRAPH_DEF_VERSION as GRAPH_DEF_VERSION,
        GRAPH_DEF_VERSION_MIN_CONSUMER as GRAPH_DEF_VERSION_MIN_CONSUMER,
        GRAPH_DEF_VERSION_MIN_PRODUCER as GRAPH_DEF_VERSION_MIN_PRODUCER,
    )

export(globals())
