"""Calls a file by its name when it was given in place of another kind."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum

from py_arkworks_bls12381 import G1Point

from pysupraseal._core.points import G1_BYTES, from_file
from pysupraseal._system.files import AnyPath, as_path
from pysupraseal.errors import Error

_HEAD_BYTES = 4096


class FileKind(StrEnum):
    R1CS = "circom's .r1cs circuit"
    WTNS = "circom's .wtns witness"
    ZKEY = "snarkjs's .zkey"
    COMPACT = "a compact .circuit"
    NPZ = "an .npz assignment, or another zip archive"
    PARAMS = "a .params or .vk file"
    SNARKJS_KEY = "snarkjs's verification_key.json"
    SNARKJS_PROOF = "snarkjs's proof.json"


_MAGICS = {
    b"r1cs": FileKind.R1CS,
    b"wtns": FileKind.WTNS,
    b"zkey": FileKind.ZKEY,
    b"G16CIRC\n": FileKind.COMPACT,
    b"PK\3\4": FileKind.NPZ,
}
_JSON_KEYS = {b'"vk_alpha_1"': FileKind.SNARKJS_KEY, b'"pi_a"': FileKind.SNARKJS_PROOF}


def kind_of(path: AnyPath) -> FileKind | None:
    """A pipe has none, since looking would use it up."""
    with suppress(OSError, ValueError):
        if os.path.isfile(as_path(path)):  # noqa: PTH113, as Path.is_file can raise
            with as_path(path).open("rb") as file:
                head = file.read(_HEAD_BYTES)
            if head.lstrip().startswith(b"{"):
                return next((kind for key, kind in _JSON_KEYS.items() if key in head), None)
            if kind := next((k for magic, k in _MAGICS.items() if head.startswith(magic)), None):
                return kind
            if len(head) > G1_BYTES:
                from_file(G1Point, head[:G1_BYTES])
                return FileKind.PARAMS
    return None


@contextmanager
def naming_mistakes(path: AnyPath, failure: type[Error], *wanted: FileKind) -> Iterator[None]:
    """Looks at the file only after a `failure`."""
    try:
        yield
    except failure as error:
        if (kind := kind_of(path)) and kind not in wanted:
            raise failure(f"{error}. This file is {kind}") from None
        raise
