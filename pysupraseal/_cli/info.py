from dataclasses import asdict

from pysupraseal import Device, __version__, devices, library_path
from pysupraseal._cli.options import JsonOption
from pysupraseal._cli.output import report
from pysupraseal._system import pinned
from pysupraseal._system.devices import resolve, why_no_gpu
from pysupraseal._system.library import library
from pysupraseal._system.sizes import format_size


def _summary(device: Device) -> str:
    if device.uuid is None:
        details = f"{device.processors} threads"
    else:
        details = (
            f"{device.processors} multiprocessors, "
            f"compute capability {device.compute_capability}, {device.uuid}"
        )
    return f"{device.name}, {format_size(device.memory_bytes)}, {details}"


def info(as_json: JsonOption = False) -> None:
    """Show the library and the devices that it can prove on."""
    found, no_gpu, default = devices(), why_no_gpu(), str(resolve("auto"))
    no_pinning = "there is no GPU" if no_gpu else pinned.why_unavailable()
    facts = {
        "version": __version__,
        "library": str(library_path()),
        "abi_version": library().abi_version(),
        "devices": list(map(asdict, found)),
        "no_gpu_reason": no_gpu,
        "default_device": default,
        "pinned_memory": not no_pinning,
    }
    rows = {
        "Version": __version__,
        "Library": f"{facts['library']} (ABI {facts['abi_version']})",
        **({"cuda": f"none: {no_gpu}"} if no_gpu else {}),
        **{device.id: _summary(device) for device in found},
        "Default device": default,
        "Pinned memory": f"no: {no_pinning}" if no_pinning else "yes",
    }
    report(as_json, facts, rows)
