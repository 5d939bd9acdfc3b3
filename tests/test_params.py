import hashlib

import pytest

from pysupraseal import Params, ParamsError
from pysupraseal._core.params import file_digest


def test_sizes_are_those_of_the_circuit(circuit, params_path, tmp_path):
    path = tmp_path / "caf\xe9 [1].params"
    path.write_bytes(params_path.read_bytes() + b"transcript")
    params = Params(path)
    assert (params.domain_size, params.input_count, params.aux_count) == (256, 5, 190)
    assert params.a_count == 5 + circuit.a_aux.set_bits
    assert params.b_count == 2 + circuit.b_aux.set_bits
    assert (params.file_bytes, params.trailing_bytes) == (circuit.params_bytes + 10, 10)


def test_the_digest_is_filecoins(params_path, tmp_path):
    (tmp_path / "empty").touch()
    assert file_digest(tmp_path / "empty") == "786a02f742015903c6c6fd852552d272"
    raw, told = params_path.read_bytes(), []
    digest = Params(params_path).digest(progress=lambda *bytes_done: told.append(bytes_done))
    assert digest == hashlib.blake2b(raw).hexdigest()[:32]
    assert told[-1] == (len(raw), len(raw))


@pytest.mark.parametrize("size", [None, 0, 179, 20_000])
def test_a_missing_or_short_file_is_refused_by_name(params_path, tmp_path, size):
    if size is not None:
        (tmp_path / "bad.params").write_bytes(params_path.read_bytes()[:size])
    with pytest.raises(ParamsError, match=r"bad\.params"):
        Params(tmp_path / "bad.params")
