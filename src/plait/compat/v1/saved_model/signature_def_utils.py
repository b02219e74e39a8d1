"""Building and checking signatures."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.saving.signature_defs import (
        build_signature_def as build_signature_def,
        classification_signature_def as classification_signature_def,
        is_valid_signature as is_valid_signature,
        predict_signature_def as predict_signature_def,
        regression_signature_def as regression_signature_def,
    )

export(globals())
