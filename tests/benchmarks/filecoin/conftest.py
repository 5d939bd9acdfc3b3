import pytest


@pytest.fixture(autouse=True)
def record_size():
    """These sizes are Filecoin's."""
