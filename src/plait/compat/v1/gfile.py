"""Version 1's `tf.gfile`: local files."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.files import FastGFile as FastGFile, GFile as GFile, Open as Open
    from plait._src.api.v1.folders import (
        Copy as Copy,
        DeleteRecursively as DeleteRecursively,
        Exists as Exists,
        Glob as Glob,
        IsDirectory as IsDirectory,
        ListDirectory as ListDirectory,
        MakeDirs as MakeDirs,
        MkDir as MkDir,
        Remove as Remove,
        Rename as Rename,
        Stat as Stat,
        Walk as Walk,
    )

export(globals())
