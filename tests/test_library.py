import pytest

import pysupraseal
from pysupraseal import LibraryError, errors, library_path
from pysupraseal._native import fr
from pysupraseal._system.library import load


def test_the_environment_overrides_the_path(tmp_path, monkeypatch):
    own, other = library_path(), tmp_path / "other.so"
    monkeypatch.setenv("PYSUPRASEAL_LIBRARY", str(other))
    with pytest.raises(LibraryError, match=r"PYSUPRASEAL_LIBRARY names .*other\.so"):
        library_path()
    other.symlink_to(own)
    assert library_path() == other
    assert load(other).device_count("cpu") == 1


def test_other_files_are_refused():
    with pytest.raises(LibraryError, match="cannot load"):
        load(__file__)
    with pytest.raises(LibraryError, match="g16_abi_version"):
        load(fr.__file__)


def test_every_exception_is_exported_and_in_one_hierarchy():
    classes = {name: value for name, value in vars(errors).items() if isinstance(value, type)}
    assert set(classes) <= set(pysupraseal.__all__)
    others = [name for name, each in classes.items() if not issubclass(each, errors.Error)]
    assert others == ["NoGpuWarning", "NoCeremonyWarning"]
