import shutil

import pytest

from pysupraseal._synthetic import Witness


@pytest.fixture(scope="session")
def witnesses(circuit):
    """For `params_path`. Each has public inputs of its own, so a wrong order cannot verify."""
    return [Witness(circuit, seed) for seed in range(8)]


@pytest.fixture
def own_params(params_path, tmp_path):
    """A copy of `params_path` under a name that no other test uses."""
    return shutil.copy(params_path, tmp_path / f"{tmp_path.name}.params")
