"""A request for one proof, parsed and checked."""

from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from pysupraseal._circuit.witness import Witness
from pysupraseal._core.proof import split_proofs
from pysupraseal._engine import Buffers, Job, Priority
from pysupraseal._engine.executor import Executor
from pysupraseal._engine.job import Portable
from pysupraseal._system.files import AnyPath, reading
from pysupraseal.errors import ArgumentError, ParamsError, ProofError, VerificationError
from pysupraseal.filecoin._aggregation import AggregatedJob, Aggregation, with_a_second_try
from pysupraseal.filecoin._fetching import require_present
from pysupraseal.filecoin._file_checks import require_sound
from pysupraseal.filecoin._inner_product import read_srs, srs_path
from pysupraseal.filecoin._kind import SECTOR_SIZES, Kind
from pysupraseal.filecoin._parameters import Parameters, parameter_folder
from pysupraseal.filecoin._payloads import (
    RequestError,
    as_commit_phase1,
    as_digest,
    as_number,
    as_vanilla_proofs,
    prover_id,
)
from pysupraseal.filecoin._witnesses import make_witness
from pysupraseal.filecoin._worker import Cancelled, Piece
from pysupraseal.filecoin._workers import borrow

_MOST_KEY_BYTES = 4 << 20  # a WindowPoSt's has 2.4 MiB
_PRIORITIES = {Kind.WINNING_POST: Priority.CRITICAL, Kind.WINDOW_POST: Priority.HIGH}


def default_priority(kind: Kind) -> Priority:
    return _PRIORITIES.get(kind, Priority.NORMAL)


class Request:
    """Vanilla proofs that are known to verify. It never changes; threads may share it.

    `registered_proof` is the network's number for the proof type. `folder` is as for Parameters.
    Wherever `cancelled` is taken it is polled, and once it is true the work is ended with
    concurrent.futures.CancelledError.
    """

    _parameters: Parameters
    _statement: bytes
    _partitions: list[bytes]
    _is_aggregated = False
    _hashes_paths_at_once = True

    def __init__(self) -> None:
        raise TypeError(
            "a Request comes from Request.porep, snap_deals, window_post or winning_post"
        )

    @classmethod
    def porep(
        cls,
        commit_phase1: bytes,
        *,
        miner_id: int,
        sector_number: int | None = None,
        folder: AnyPath | None = None,
        cancelled: Cancelled = None,
    ) -> Self:
        """From the JSON of Curio or lotus-bench, which names the proof type and the sector.

        It may be interactive, synthetic or non-interactive.
        """
        file = as_commit_phase1(commit_phase1)
        number = None if sector_number is None else as_number("sector_number", sector_number)
        fields = {"prover_id": prover_id(miner_id), "sector_number": number}
        return cls._check(Kind.POREP, None, fields, [file], folder, cancelled)

    @classmethod
    def snap_deals(
        cls,
        vanilla_proofs: Iterable[bytes],
        *,
        registered_proof: int,
        comm_r_old: bytes,
        comm_r_new: bytes,
        comm_d_new: bytes,
        folder: AnyPath | None = None,
        cancelled: Cancelled = None,
    ) -> Self:
        """Takes a vanilla proof for each partition. The commitments are 32 bytes, not CIDs."""
        given = {"comm_r_old": comm_r_old, "comm_r_new": comm_r_new, "comm_d_new": comm_d_new}
        fields = {name: as_digest(name, value) for name, value in given.items()}
        return cls._check(
            Kind.SNAP_DEALS, registered_proof, fields, vanilla_proofs, folder, cancelled
        )

    @classmethod
    def window_post(
        cls,
        vanilla_proofs: Iterable[bytes],
        *,
        registered_proof: int,
        miner_id: int,
        randomness: bytes,
        partition_index: int = 0,
        folder: AnyPath | None = None,
        cancelled: Cancelled = None,
    ) -> Self:
        """Takes a vanilla proof for each sector, in ascending order, for one partition or more."""
        fields = _post_fields(miner_id, randomness, partition_index)
        return cls._check(
            Kind.WINDOW_POST, registered_proof, fields, vanilla_proofs, folder, cancelled
        )

    @classmethod
    def winning_post(
        cls,
        vanilla_proofs: Iterable[bytes],
        *,
        registered_proof: int,
        miner_id: int,
        randomness: bytes,
        folder: AnyPath | None = None,
        cancelled: Cancelled = None,
    ) -> Self:
        """Takes the vanilla proof of the one challenged sector."""
        fields = _post_fields(miner_id, randomness, 0)
        return cls._check(
            Kind.WINNING_POST, registered_proof, fields, vanilla_proofs, folder, cancelled
        )

    @classmethod
    def _check(
        cls,
        kind: Kind,
        registered_proof: int | None,
        fields: Mapping[str, object],
        vanilla_proofs: Iterable[Piece],
        folder: AnyPath | None,
        cancelled: Cancelled,
    ) -> Self:
        if kind != Kind.POREP:
            fields = {**fields, "registered_proof": as_number("registered_proof", registered_proof)}
            vanilla_proofs = as_vanilla_proofs(vanilla_proofs)
        command = {"command": "split", "kind": kind, "fields": fields}
        payload, folder = list(vanilla_proofs), parameter_folder(folder)
        with borrow(kind) as worker:
            head, parts = worker.call(command, payload, cancelled=cancelled, failure=RequestError)
        request = cls.__new__(cls)
        request._parameters = Parameters(kind, head["sector_size"], folder)
        request._statement, *request._partitions = (part.tobytes() for part in parts)
        request._is_aggregated = head["is_aggregated"]
        if cls._hashes_paths_at_once:
            request._hash_paths(cancelled)
        return request

    def _hash_paths(self, cancelled: Cancelled) -> None:
        """Refuses what `witness` would refuse for any partition."""
        with borrow(self._parameters.kind) as worker:
            command = {"command": "hash_paths"}
            worker.call(command, self._partitions, cancelled=cancelled, failure=RequestError)

    def __repr__(self) -> str:
        kind, size = self._parameters.kind, SECTOR_SIZES[self._parameters.sector_size]
        return f"<Request for {kind} of {size}, partition_count={self.partition_count}>"

    @property
    def parameters(self) -> Parameters:
        """Gives the kind, the sector size, the files and the Circuit."""
        return self._parameters

    @property
    def partition_count(self) -> int:
        return len(self._partitions)

    def witness(self, partition: int, *, cancelled: Cancelled = None) -> Witness:
        """Each call has a process to itself, so calls from several threads run side by side."""
        if not (isinstance(partition, int) and 0 <= partition < self.partition_count):
            raise ArgumentError(f"partition is {partition!r}; give 0 to {self.partition_count - 1}")
        return make_witness(self._parameters.kind, self._partitions[partition], cancelled)

    def submit(
        self, engine: Executor, *, priority: Priority | None = None, name: str | None = None
    ) -> Job:
        """Queues every partition on an Engine or a Cluster.

        It first gets `parameters.circuit()`, which may have to record.
        By default WinningPoSt is CRITICAL, WindowPoSt HIGH, and the others NORMAL.
        The result of a non-interactive PoRep is its aggregate, which Filecoin's verifier accepts.
        """
        files = self._parameters
        require_sound(files)
        srs = self._srs()
        job = engine.submit(
            files.params_path,
            [_Partition(self, partition) for partition in range(self.partition_count)],
            circuit=files.circuit(),
            priority=default_priority(files.kind) if priority is None else priority,
            name=name,
        )
        if srs is None:
            return job
        check = partial(require_accepted, self)
        return AggregatedJob(job, Aggregation(self._statement, srs, srs_path(files.folder), check))

    def verify(self, proof: bytes, *, cancelled: Cancelled = None) -> bool:
        """Whether Filecoin's own verifier accepts the result of `submit`, under the .vk file."""
        if not isinstance(proof, bytes | bytearray | memoryview):
            raise ArgumentError(f"proof must be bytes, not {type(proof).__name__}")
        files, raw = self._parameters, bytes(proof)
        files._require(files.vk_path)
        if (srs := self._srs()) is None and not self._is_joined_partitions(raw):
            return False
        with reading(files.vk_path, ParamsError) as file:
            parts = [self._statement, raw, file.read(_MOST_KEY_BYTES), *([srs] if srs else [])]
        try:
            with borrow(files.kind) as worker:
                command = {"command": "verify_aggregate" if srs else "verify"}
                reply = worker.call(command, parts, cancelled=cancelled, failure=ParamsError)
        except ParamsError as error:
            keys = " and ".join(map(str, self._verifier_files()))
            raise ParamsError(f"cannot verify with {keys}: {error}") from None
        return bool(reply.head["valid"])

    def _is_joined_partitions(self, proof: bytes) -> bool:
        try:
            return len(split_proofs(proof)) == self.partition_count
        except ProofError:
            return False

    def _srs(self, setting: str | None = None) -> bytes | None:
        if not self._is_aggregated:
            return None
        folder, size = self._parameters.folder, self._parameters.sector_size
        require_present(srs_path(folder), "a non-interactive PoRep", size, setting)
        return read_srs(folder, self.partition_count)

    def _verifier_files(self) -> list[Path]:
        files = self._parameters
        return [files.vk_path, *([srs_path(files.folder)] if self._is_aggregated else [])]


def required_files(request: Request, setting: str | None = None) -> list[Path]:
    """Raises ParamsError as `submit` would. `setting` is what has chosen their folder."""
    require_sound(request.parameters, setting)
    request._srs(setting)
    return [request.parameters.params_path, *request._verifier_files()]


def require_accepted(request: Request, proof: bytes, cancelled: Cancelled = None) -> None:
    if not request.verify(proof, cancelled=cancelled):
        key = " or ".join(map(str, request._verifier_files()))
        raise VerificationError(f"Filecoin's verifier rejects the proof: is {key} the wrong key?")


class UnhashedRequest(Request):
    """Its paths are hashed only as its witnesses are made, so a bad one fails its job."""

    _hashes_paths_at_once = False

    @property
    def held_bytes(self) -> int:
        return len(self._statement) + sum(map(len, self._partitions))

    def name_every_bad_sector(self, cancelled: Cancelled) -> None:
        """After a RequestError from one partition, which knows only its own sectors."""
        if self._parameters.kind is Kind.WINDOW_POST and self.partition_count > 1:
            self._hash_paths(cancelled)


@dataclass
class _Partition(Portable):
    request: Request
    index: int

    def __call__(self, buffers: Buffers) -> Witness:
        make = partial(self.request.witness, self.index, cancelled=lambda: buffers.cancelled)
        return with_a_second_try(make) if self.request._is_aggregated else make()

    def __reduce__(self) -> tuple[type[Self], tuple[Request, int]]:
        """Only its own part of the request travels."""
        alone = copy(self.request)
        alone._statement, alone._partitions = b"", [alone._partitions[self.index]]
        return type(self), (alone, 0)


def _post_fields(miner_id: int, randomness: bytes, partition_index: int) -> dict[str, object]:
    return {
        "prover_id": prover_id(miner_id),
        "randomness": as_digest("randomness", randomness),
        "partition_index": as_number("partition_index", partition_index, 32),
    }
