"""`tf.io`: files."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.examples import (
        FixedLenFeature as FixedLenFeature,
        FixedLenSequenceFeature as FixedLenSequenceFeature,
        RaggedFeature as RaggedFeature,
        SparseFeature as SparseFeature,
        VarLenFeature as VarLenFeature,
        parse_example as parse_example,
        parse_sequence_example as parse_sequence_example,
        parse_single_example as parse_single_example,
        parse_single_sequence_example as parse_single_sequence_example,
    )
    from plait._src.api.image.codecs import (
        decode_and_crop_jpeg as decode_and_crop_jpeg,
        decode_bmp as decode_bmp,
        decode_gif as decode_gif,
        decode_image as decode_image,
        decode_jpeg as decode_jpeg,
        decode_png as decode_png,
        decode_webp as decode_webp,
        encode_jpeg as encode_jpeg,
        encode_png as encode_png,
        extract_jpeg_shape as extract_jpeg_shape,
        is_jpeg as is_jpeg,
        read_file as read_file,
        write_file as write_file,
    )
    from plait._src.api.parsing import (
        decode_base64 as decode_base64,
        decode_compressed as decode_compressed,
        decode_csv as decode_csv,
        decode_raw as decode_raw,
        encode_base64 as encode_base64,
        matching_files as matching_files,
        parse_tensor as parse_tensor,
        serialize_tensor as serialize_tensor,
    )
    from plait._src.api.records import (
        TFRecordOptions as TFRecordOptions,
        TFRecordWriter as TFRecordWriter,
    )
    from plait._src.api.sparse.serialization import (
        deserialize_many_sparse as deserialize_many_sparse,
        serialize_many_sparse as serialize_many_sparse,
        serialize_sparse as serialize_sparse,
    )
    from plait._src.saving.meta_graph_writing import (
        write_graph as write_graph,
    )
    from plait.io import gfile as gfile

export(globals())
