"""`tf.contrib.image`: projective transforms and dense warps."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.contrib.image import (
        angles_to_projective_transforms as angles_to_projective_transforms,
        compose_transforms as compose_transforms,
        dense_image_warp as dense_image_warp,
        flat_transforms_to_matrices as flat_transforms_to_matrices,
        matrices_to_flat_transforms as matrices_to_flat_transforms,
        rotate as rotate,
        transform as transform,
        translate as translate,
        translations_to_projective_transforms as translations_to_projective_transforms,
    )

export(globals())
