from pysupraseal import __version__, devices, library_path
from support.process import command, python_without_gpu


def test_the_demos_files_verify(device, tmp_path):
    facts = command("demo", "--device", device, "--keep", tmp_path / "new", "--json").json()
    assert (facts["device"], facts["constraints"]) == (device, 646)
    key, proof, inputs = (tmp_path / "new" / f"demo.{kind}" for kind in ("vk", "proof", "json"))
    assert command("verify", key, proof, "--inputs", inputs).code == 0
    inputs.write_text(str(int(facts["inputs"][0]) ^ 1))
    assert command("verify", key, proof, "--inputs", inputs).code == 1


def test_the_demo_keeps_its_files_in_a_folder_only():
    assert "not a folder" in command("demo", "--keep", __file__).refusal()


def test_without_a_gpu_the_demo_says_so_in_one_line():
    outcome = python_without_gpu("-m", "pysupraseal", "demo")
    assert outcome.code == 0
    assert "valid, 192 bytes" in outcome.out
    (line,) = outcome.err.splitlines()
    assert line.startswith("warning: taking the CPU")


def test_info_lists_the_library_and_the_devices():
    facts, text, found = command("info", "--json").json(), command("info").out, devices()
    assert facts["library"] == str(library_path())
    assert [device["id"] for device in facts["devices"]] == [device.id for device in found]
    assert facts["pinned_memory"] == (facts["no_gpu_reason"] is None) == (len(found) > 1)
    assert all(device.name in text for device in found)


def test_the_version_is_printed():
    assert command("--version").out == f"pysupraseal {__version__}\n"
