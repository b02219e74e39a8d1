"""Version 1's `tf.strings`: string tensors."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.strings import (
        as_string as as_string,
        bytes_split as bytes_split,
        format as format,
        join as join,
        lower as lower,
        ngrams as ngrams,
        regex_full_match as regex_full_match,
        regex_replace as regex_replace,
        strip as strip,
        to_hash_bucket_fast as to_hash_bucket_fast,
        to_hash_bucket_strong as to_hash_bucket_strong,
        unsorted_segment_join as unsorted_segment_join,
        upper as upper,
    )
    from plait._src.api.unicode import (
        unicode_decode as unicode_decode,
        unicode_decode_with_offsets as unicode_decode_with_offsets,
        unicode_encode as unicode_encode,
        unicode_script as unicode_script,
        unicode_split as unicode_split,
        unicode_split_with_offsets as unicode_split_with_offsets,
        unicode_transcode as unicode_transcode,
    )
    from plait._src.api.v1.former_names import string_to_hash_bucket as to_hash_bucket
    from plait._src.api.v1.strings import (
        length as length,
        reduce_join as reduce_join,
        split as split,
        string_to_number as to_number,
        substr as substr,
    )

export(globals())
