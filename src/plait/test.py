"""`tf.test`: unit tests of programs."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.testing.case import (
        TestCase as TestCase,
        gpu_device_name as gpu_device_name,
        is_built_with_cuda as is_built_with_cuda,
        is_gpu_available as is_gpu_available,
        main as main,
    )

export(globals())
