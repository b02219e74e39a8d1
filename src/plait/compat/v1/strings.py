"""Version 1's `tf.strings`: string tensors."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.strings import (
        as_string as as_string,
        format as format,
        join as join,
        lower as lower,
        regex_full_match as regex_full_match,
        regex_replace as regex_replace,
        strip as strip,
        to_hash_bucket_fast as to_hash_bucket_fast,
        upper as upper,
    )
    from plait._src.api.v1.strings import (
        length as length,
        reduce_join as reduce_join,
        split as split,
        string_to_number as to_number,
        substr as substr,
    )

export(globals())
