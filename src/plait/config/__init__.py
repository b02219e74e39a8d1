"""`tf.config`: settings for the whole process."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.config import (
        LogicalDevice as LogicalDevice,
        LogicalDeviceConfiguration as LogicalDeviceConfiguration,
        PhysicalDevice as PhysicalDevice,
        get_logical_device_configuration as get_logical_device_configuration,
        get_soft_device_placement as get_soft_device_placement,
        get_visible_devices as get_visible_devices,
        list_logical_devices as list_logical_devices,
        list_physical_devices as list_physical_devices,
        set_logical_device_configuration as set_logical_device_configuration,
        set_soft_device_placement as set_soft_device_placement,
        set_visible_devices as set_visible_devices,
    )
    from plait._src.frontend.function import (
        experimental_run_functions_eagerly as experimental_run_functions_eagerly,
        functions_run_eagerly as experimental_functions_run_eagerly,
        functions_run_eagerly as functions_run_eagerly,
        run_functions_eagerly as run_functions_eagerly,
    )
    from plait.config import (
        experimental as experimental,
        optimizer as optimizer,
        threading as threading,
    )

export(globals())
