"""The descriptor that the daemon loads is that of proving.proto."""

from pathlib import Path

import pytest


def test_the_descriptor_has_not_drifted(tmp_path):
    protoc = pytest.importorskip("grpc_tools.protoc")
    from pysupraseal._daemon import schema

    folder, output = Path(schema.__file__).parent, tmp_path / "proving.binpb"
    assert protoc.main(["", f"-I{folder}", f"--descriptor_set_out={output}", "proving.proto"]) == 0
    assert schema.COMPILED.FromString(output.read_bytes()) == schema.COMPILED
