"""Version 1's `tf.keras.activations`."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.v1.keras.activations import (
        deserialize as deserialize,
        elu as elu,
        exponential as exponential,
        get as get,
        hard_sigmoid as hard_sigmoid,
        linear as linear,
        relu as relu,
        selu as selu,
        serialize as serialize,
        sigmoid as sigmoid,
        softmax as softmax,
        softplus as softplus,
        softsign as softsign,
        tanh as tanh,
    )

export(globals())
