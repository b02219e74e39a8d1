"""TensorBoard's embedding projector."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.contrib.projector import (
        EmbeddingInfo as EmbeddingInfo,
        ProjectorConfig as ProjectorConfig,
        SpriteMetadata as SpriteMetadata,
        visualize_embeddings as visualize_embeddings,
    )
    from plait.compat.v1.contrib.tensorboard.plugins.projector import (
        projector_config_pb2 as projector_config_pb2,
    )

export(globals())
