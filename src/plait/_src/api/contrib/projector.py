"""The configuration of TensorBoard's embedding projector."""

from __future__ import annotations

import os
from typing import Any

from google.protobuf import text_format

from plait._src.formats.confinement import permit_writing
from plait._src.formats.local_files import local_path, translated_errors
from plait._src.formats.schema import message_class

EmbeddingInfo = message_class("EmbeddingInfo")
ProjectorConfig = message_class("ProjectorConfig")
SpriteMetadata = message_class("SpriteMetadata")


def visualize_embeddings(summary_writer: Any, config: Any) -> None:
    """Put a `ProjectorConfig` in the folder of a `FileWriter`, where TensorBoard looks for it."""
    if (folder := summary_writer.get_logdir()) is None:
        raise ValueError("The summary writer must have a logdir.")
    path, text = os.path.join(folder, "projector_config.pbtxt"), text_format.MessageToString(config)
    permit_writing(path)
    with translated_errors(path), open(local_path(path), "w", encoding="utf-8") as file:
        file.write(text)
