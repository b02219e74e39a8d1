"""Version 1's `tf.keras.losses`: those of regression."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.v1.keras.losses import (
        MeanAbsoluteError as MeanAbsoluteError,
        MeanAbsolutePercentageError as MeanAbsolutePercentageError,
        MeanSquaredError as MeanSquaredError,
        mean_absolute_error as MAE,
        mean_absolute_error as mae,
        mean_absolute_error as mean_absolute_error,
        mean_absolute_percentage_error as MAPE,
        mean_absolute_percentage_error as mape,
        mean_absolute_percentage_error as mean_absolute_percentage_error,
        mean_squared_error as MSE,
        mean_squared_error as mean_squared_error,
        mean_squared_error as mse,
    )

export(globals())
