"""A test's own copy of Filecoin's sample files, and what can happen to them."""

import shutil

from pysupraseal._core.params import file_digest
from pysupraseal._core.points import G1_BYTES
from pysupraseal.filecoin import Parameters, _parameters
from support.samples import flipped


def copy_files(source, target, kind="window-post"):
    target.mkdir(exist_ok=True)
    for path in source.glob(f"{Parameters(kind, '2KiB').params_path.stem}.*"):
        shutil.copy(path, target)
    return Parameters(kind, "2KiB", target)


def recording(files):
    return files.params_path.with_suffix(".circuit")


def pretend_published(monkeypatch, files):
    paths = files.params_path, files.vk_path
    listed = zip(files._files(), map(file_digest, paths), strict=True)
    pretended = tuple(each._replace(digest=digest) for each, digest in listed)
    monkeypatch.setitem(_parameters._published, (files.kind, files.sector_size), pretended)


def swap_points(path, at):
    raw = bytearray(path.read_bytes())
    middle, end = at + G1_BYTES, at + 2 * G1_BYTES
    raw[at:end] = raw[middle:end] + raw[at:middle]
    replace(path, raw)


def swap_bases(files):
    """No check of the points can see this."""
    swap_points(files.params_path, files.vk_path.stat().st_size + 4)


def bend_a_base(files):
    at = files.vk_path.stat().st_size + 50
    replace(files.params_path, flipped(files.params_path.read_bytes(), at))


def replace(path, raw):
    """So that a daemon never sees half of it."""
    path.with_name("draft").write_bytes(raw)
    path.with_name("draft").replace(path)


def write_config(folder, params, *lines):
    path = folder / "cuzk.toml"
    usual = f'srs.param_cache = "{params}"', f'daemon.listen = "{folder.parent}/sock"'
    devices = [] if any("gpus.devices" in line for line in lines) else ['gpus.devices = ["cpu"]']
    path.write_text("\n".join([*usual, *devices, *lines]))
    return path
