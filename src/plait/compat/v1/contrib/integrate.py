"""`tf.contrib.integrate`."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.contrib.integration import odeint as odeint, odeint_fixed as odeint_fixed

export(globals())
