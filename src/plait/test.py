"""`tf.test`: unit tests of programs."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.testing.case import (
        TestCase as TestCase,
        gpu_device_name as gpu_device_name,
        is_built_with_cuda as is_built_with_cuda,
        is_built_with_gpu_support as is_built_with_gpu_support,
        is_built_with_rocm as is_built_with_rocm,
        is_built_with_xla as is_built_with_xla,
        is_gpu_available as is_gpu_available,
        main as main,
    )
    from plait._src.api.testing.function_gradients import compute_gradient as compute_gradient

export(globals())
