"""`tf.sysconfig`: how the library was built."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.version import get_build_info as get_build_info

export(globals())
