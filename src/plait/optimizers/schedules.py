"""`tf.optimizers.schedules`: learning rates that change with the step."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.training.schedules import (
        CosineDecay as CosineDecay,
        CosineDecayRestarts as CosineDecayRestarts,
        ExponentialDecay as ExponentialDecay,
        InverseTimeDecay as InverseTimeDecay,
        LearningRateSchedule as LearningRateSchedule,
        PiecewiseConstantDecay as PiecewiseConstantDecay,
        PolynomialDecay as PolynomialDecay,
        deserialize as deserialize,
        serialize as serialize,
    )

export(globals())
