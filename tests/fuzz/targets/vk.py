"""A .vk file, or the start of a .params file."""

from fuzz import statement
from fuzz.harness import in_memory

from pysupraseal import ParamsError, VerifyingKey, verify
from pysupraseal._core.points import to_file


def seeds():
    return [bytes(statement.key()), statement.params()]


def accepts(data):
    try:
        with in_memory(data) as path:
            key = VerifyingKey(path)
    except ParamsError:
        return False
    raw = bytes(key)
    assert data.startswith(raw)
    assert raw.endswith(b"".join(map(to_file, key._ic)))
    assert all(to_file(point) in raw for point in (key._alpha, key._beta, key._gamma, key._delta))
    if raw != bytes(statement.key()):
        verify(key, statement.PROOF, [1] * key.public_input_count)
    return True
