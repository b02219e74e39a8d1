"""`tf.optimizers`: Keras 3's update rules."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.training.optimizer import Optimizer as Optimizer
    from plait._src.api.training.optimizer_names import (
        deserialize as deserialize,
        get as get,
        serialize as serialize,
    )
    from plait._src.api.training.optimizers import (
        SGD as SGD,
        Adagrad as Adagrad,
        Adam as Adam,
        Adamax as Adamax,
        AdamW as AdamW,
        Nadam as Nadam,
        RMSprop as RMSprop,
    )
    from plait._src.api.training.rarer_optimizers import (
        Adadelta as Adadelta,
        Adafactor as Adafactor,
        Ftrl as Ftrl,
        Lamb as Lamb,
        Lion as Lion,
    )
    from plait.optimizers import schedules as schedules

export(globals())
