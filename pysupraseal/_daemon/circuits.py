"""The circuits that the daemon may be asked for, and which of them are mapped and loaded."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from pysupraseal._circuit import Circuit
from pysupraseal._daemon.folder import Folder
from pysupraseal._daemon.names import CIRCUITS
from pysupraseal._engine.executor import Executor, preload_for
from pysupraseal._system.threads import Abandoned, in_thread
from pysupraseal.filecoin import Kind, Parameters
from pysupraseal.filecoin._file_checks import require_own_circuit, require_sound
from pysupraseal.filecoin._worker import stop_if


class Circuits:
    """`on_recording` is told a circuit's name, again and again while it is recorded."""

    def __init__(
        self, engine: Executor, folder: Folder, on_recording: Callable[[str], None]
    ) -> None:
        self.engine, self.folder = engine, folder
        self._loop, self._on_recording = asyncio.get_running_loop(), on_recording
        self.catalogue = {name: Parameters(*key, folder.path) for name, key in CIRCUITS.items()}
        self.paths = {name: files.params_path for name, files in self.catalogue.items()}
        self.names = {files: name for name, files in self.catalogue.items()}
        self._loading: defaultdict[Parameters, asyncio.Lock] = defaultdict(asyncio.Lock)
        # Mapping and checking a circuit takes seconds, and a device keeps it by its identity.
        self._mapped: dict[Parameters, Circuit] = {}

    def sizes_on_disk(self) -> dict[str, int]:
        sizes = {}
        for name, path in self.paths.items():
            with suppress(OSError):
                sizes[name] = path.stat().st_size
        return sizes

    async def prepare(self, files: Parameters) -> Circuit:
        """Leaves the bases, which load while the first witness is made."""
        return await in_thread(partial(self._prepare, files))

    async def load_bases(self, files: Parameters, circuit: Circuit) -> None:
        async with self._loading[files]:
            await in_thread(partial(self._load_bases, files, circuit))

    async def evict(self, files: Parameters) -> bool:
        async with self._loading[files]:
            self._mapped.pop(files, None)
            return await in_thread(lambda _: self.engine.evict(files.params_path))

    def _prepare(self, files: Parameters, abandoned: Abandoned) -> Circuit:
        def tell(*_: int) -> None:
            self._loop.call_soon_threadsafe(self._on_recording, self.names[files])

        require_sound(files, self.folder.setting)
        circuit = files.circuit(progress=tell, cancelled=abandoned.done)
        require_own_circuit(files, circuit)
        self._mapped[files] = circuit
        return circuit

    def _load_bases(self, files: Parameters, circuit: Circuit, abandoned: Abandoned) -> None:
        keep = files.kind is Kind.WINNING_POST
        preload_for(
            self.engine, files.params_path, circuit, keep, lambda *_: stop_if(abandoned.done)
        )
