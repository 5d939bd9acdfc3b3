import pytest

from pysupraseal import MODULUS, ArgumentError, ProofError
from pysupraseal._cli.statements import format_inputs, read_inputs, read_proofs

LARGE = MODULUS - 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        f"[10, {LARGE}]",
        f'[\r\n "010",\r\n " {LARGE:#x}"\r\n]\r\n',
        f'[["0XA", "{LARGE}"]]',
        f"\r\n10\r\n\r\n0x{LARGE:X}\r\n",
        f'"10"; {LARGE},',
    ],
    ids=["numbers", "strings", "nested", "lines", "separated"],
)
def test_inputs_are_read_as_people_write_them(tmp_path, text, encoding):
    (tmp_path / "x").write_bytes(text.encode(encoding))
    assert read_inputs(tmp_path / "x", partitions=1, each=2) == [[10, LARGE]]


@pytest.mark.parametrize("raw", [format_inputs([[1, 2], [3, 4]]), b"[1, 2, 3, 4]", b"1 2\n3 4\n"])
def test_inputs_are_split_among_partitions(tmp_path, raw):
    (tmp_path / "x").write_bytes(raw)
    assert read_inputs(tmp_path / "x", partitions=2, each=2) == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (b"", "has 0 values, and the key takes 2"),
        (b"[1, 2, 3]", "constant one is left out"),
        (b"[[1], [2]]", "partition 0 has 1 values"),
        (b"[1, 5.2e76]", 'value 2 is "5.2e76"'),
        (b"1 -1", 'value 2 is "-1"'),
        (b"ff 1", "after 0x"),
        (b"[true, 1]", "value 1 is true"),
        (b"[1, [2]]", "value 2 is a list"),
        (b"1 %d" % MODULUS, "value 2 is not below the modulus"),
        (b"1 " + b"9" * 5000, "value 2"),
        (b"[1, 2", "not valid JSON"),
        (b"[" * 100_000, "not valid JSON"),
        (b'{"x": 1}', "not an object"),
        (b"\xff\xd8\xff\xe0", "not UTF-8"),
        (b" " * 2**21, "too large"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unclear_inputs_are_refused(tmp_path, raw, cause):
    (tmp_path / "x.json").write_bytes(raw)
    with pytest.raises(ArgumentError, match=rf"x\.json.*{cause}"):
        read_inputs(tmp_path / "x.json", partitions=1, each=2)


def test_proofs_are_read_as_bytes_or_hex(tmp_path, witness):
    proofs = [witness.proof(1, 2), witness.proof(3, 4)]
    raw = b"".join(map(bytes, proofs))
    for form in (raw, raw.hex().encode(), f"0x{raw.hex().upper()}\r\n".encode("utf-8-sig")):
        (tmp_path / "x").write_bytes(form)
        assert read_proofs(tmp_path / "x") == proofs
    (tmp_path / "x").write_bytes(raw + b"\n")
    with pytest.raises(ProofError, match="not 385 in all"):
        read_proofs(tmp_path / "x")
