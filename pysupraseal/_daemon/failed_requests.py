"""Keeps the requests of failed jobs, as files that `filecoin prove` and `submit` read."""

import base64
import json
import os
import re
import secrets
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from google.protobuf.json_format import MessageToDict

from pysupraseal._daemon.wire import Parsed
from pysupraseal._system.files import writing
from pysupraseal._system.sizes import format_size
from pysupraseal.errors import ArgumentError, WriteError
from pysupraseal.filecoin import Kind

MOST_FILES = 1000

_OURS = re.compile(r"failed-[a-z-]+-[0-9a-f]{16}\.json")
_CHUNK_BYTES = 3 << 18  # whole groups of base64, and few enough not to hold the GIL for long


class FailedRequests:
    def __init__(self, folder: Path, most_bytes: int) -> None:
        self._folder, self._most_bytes, self._lock = folder, most_bytes, threading.Lock()
        try:
            folder.mkdir(mode=0o750, parents=True, exist_ok=True)
            if not os.access(folder, os.W_OK):
                raise OSError("it cannot be written")
        except OSError as error:
            cause = error.strerror or error
            raise ArgumentError(f"daemon.failed_requests is {folder}: {cause}") from None

    def keep(self, parsed: Parsed, kind: Kind, digest: bytes) -> Path:
        """A request that is repeated replaces its own file, so retries push out no other."""
        path = self._folder / f"failed-{kind}-{(digest or secrets.token_bytes(8))[:8].hex()}.json"
        head = _head(parsed)
        payload = [parsed.vanilla_proof, *parsed.vanilla_proofs]
        size = len(head) + 64 + sum(4 * -(-len(each) // 3) + 3 for each in payload)
        if size > self._most_bytes:
            raise WriteError(f"its {format_size(size)} are over daemon.failed_requests_limit")
        with self._lock:
            self._make_room(size, path)
            with writing(path) as file:
                file.writelines(_document(head, parsed))
        return path

    def _make_room(self, size: int, replaced: Path) -> None:
        kept = []
        for path in self._folder.glob("failed-*.json"):
            if _OURS.fullmatch(path.name) and path != replaced:
                with suppress(FileNotFoundError):
                    facts = path.stat()
                    kept.append((facts.st_mtime_ns, facts.st_size, path))
        for count, (_, own_size, path) in enumerate(sorted(kept, reverse=True), 2):
            size += own_size
            if size > self._most_bytes or count > MOST_FILES:
                path.unlink(missing_ok=True)


def _head(parsed: Parsed) -> bytes:
    """The object's other fields, without its closing brace."""
    fields = {field.name: value for field, value in parsed.message.ListFields()}
    small = {name: value for name, value in fields.items() if name not in Parsed._fields}
    return json.dumps(MessageToDict(type(parsed.message)(**small))).encode()[:-1]


def _document(head: bytes, parsed: Parsed) -> Iterator[bytes]:
    yield head + b', "vanillaProof": '
    yield from _in_base64(parsed.vanilla_proof)
    yield b', "vanillaProofs": ['
    for index, proof in enumerate(parsed.vanilla_proofs):
        yield b"," if index else b""
        yield from _in_base64(proof)
    yield b"]}\n"


def _in_base64(payload: bytes | memoryview) -> Iterator[bytes]:
    yield b'"'
    for start in range(0, len(payload), _CHUNK_BYTES):
        yield base64.b64encode(payload[start : start + _CHUNK_BYTES])
    yield b'"'
