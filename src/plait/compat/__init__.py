"""`tf.compat`: both versions of the API, whichever one `tensorflow` is."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    import plait as v2
    from plait.compat import v1 as v1

export(globals())
