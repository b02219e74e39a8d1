"""`tf.resource_loader`: data files that lie beside the calling module."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.v1.resource_files import (
        get_data_files_path as get_data_files_path,
        get_path_to_datafile as get_path_to_datafile,
        readahead_file_path as readahead_file_path,
    )

export(globals())
