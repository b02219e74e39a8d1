"""The messages of the embedding projector."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.contrib.projector import (
        EmbeddingInfo as EmbeddingInfo,
        ProjectorConfig as ProjectorConfig,
        SpriteMetadata as SpriteMetadata,
    )

export(globals())
