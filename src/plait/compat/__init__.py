"""`tf.compat`: both versions of the API, whichever one `tensorflow` is."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    import plait as v2
    from plait._src.api.compatibility import (
        as_bytes as as_bytes,
        as_str_any as as_str_any,
        as_text as as_str,
        as_text as as_text,
        bytes_or_text_types as bytes_or_text_types,
        complex_types as complex_types,
        integral_types as integral_types,
        path_to_str as path_to_str,
        real_types as real_types,
    )
    from plait._src.api.v1.former_names import (
        dimension_at_index as dimension_at_index,
        dimension_value as dimension_value,
        forward_compatible as forward_compatible,
    )
    from plait.compat import v1 as v1

export(globals())
