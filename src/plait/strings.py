"""`tf.strings`: making string tensors."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.strings import (
        as_string as as_string,
        format as format,
        join as join,
        length as length,
        lower as lower,
        reduce_join as reduce_join,
        regex_full_match as regex_full_match,
        regex_replace as regex_replace,
        split as split,
        strip as strip,
        substr as substr,
        to_hash_bucket_fast as to_hash_bucket_fast,
        to_number as to_number,
        upper as upper,
    )

export(globals())
