"""How much memory a device has free."""

from pysupraseal._system.devices import Device
from pysupraseal._system.host import available_memory


def free_memory(device: Device) -> int:
    """0 if the driver will not say. NVML needs no context, which would itself take memory."""
    if device.uuid is None:
        return available_memory()
    try:
        import pynvml
    except ImportError:
        return 0

    try:
        pynvml.nvmlInit()
        try:
            handle = pynvml.nvmlDeviceGetHandleByUUID(device.uuid)
            return int(pynvml.nvmlDeviceGetMemoryInfo(handle).free)
        finally:
            pynvml.nvmlShutdown()
    except pynvml.NVMLError:
        return 0
