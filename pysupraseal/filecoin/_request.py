"""A request for one proof, parsed and checked."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Self

from pysupraseal._circuit.witness import Witness
from pysupraseal._engine import Buffers, Job, Priority
from pysupraseal._engine.executor import Executor
from pysupraseal._files import AnyPath
from pysupraseal._proof import split_proofs
from pysupraseal.errors import ArgumentError, ParamsError, ProofError, VerificationError
from pysupraseal.filecoin._kind import SECTOR_SIZES, Kind
from pysupraseal.filecoin._parameters import Parameters, parameter_folder
from pysupraseal.filecoin._payloads import (
    RequestError,
    as_digest,
    as_number,
    as_vanilla_proofs,
    open_envelope,
    prover_id,
)
from pysupraseal.filecoin._worker import Cancelled
from pysupraseal.filecoin._workers import borrow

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
    _proof_type: object
    _statement: bytes
    _partitions: list[bytes]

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
        """From the JSON of Curio or lotus-bench, which names the proof type and the sector."""
        stated, output = open_envelope(commit_phase1)
        number = stated if sector_number is None else as_number("sector_number", sector_number)
        fields = {"prover_id": prover_id(miner_id), "sector_number": number}
        return cls._check(Kind.POREP, None, fields, [output], folder, cancelled)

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
        vanilla_proofs: Iterable[bytes],
        folder: AnyPath | None,
        cancelled: Cancelled,
    ) -> Self:
        command: dict[str, object] = {"command": "check", "kind": kind, "fields": fields}
        if kind != Kind.POREP:
            command["registered_proof"] = as_number("registered_proof", registered_proof)
        payload, folder = as_vanilla_proofs(vanilla_proofs), parameter_folder(folder)
        with borrow(folder) as worker:
            head, parts = worker.call(command, payload, cancelled=cancelled, failure=RequestError)
        request = cls.__new__(cls)
        request._parameters = Parameters(kind, head["sector_size"], folder)
        request._proof_type = head["proof_type"]
        request._statement, *request._partitions = (part.tobytes() for part in parts)
        return request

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
        command = {"command": "witness", "proof_type": self._proof_type}
        with borrow(self._parameters.folder) as worker:
            head, (inputs, ones, others, values) = worker.call(
                command, [self._partitions[partition]], cancelled=cancelled, failure=RequestError
            )
        return Witness.from_packed(
            inputs=inputs.data,
            aux_count=head["aux_count"],
            ones=ones.data,
            others=others.data,
            other_values=values.data,
        )

    def submit(
        self, engine: Executor, *, priority: Priority | None = None, name: str | None = None
    ) -> Job:
        """Queues every partition on an Engine or a Cluster.

        It first gets `parameters.circuit()`, which may have to record.
        By default WinningPoSt is CRITICAL, WindowPoSt HIGH, and the others NORMAL.
        """

        def make(partition: int, buffers: Buffers) -> Witness:
            return self.witness(partition, cancelled=lambda: buffers.cancelled)

        files = self._parameters
        files.require()
        return engine.submit(
            files.params_path,
            [partial(make, partition) for partition in range(self.partition_count)],
            circuit=files.circuit(),
            priority=default_priority(files.kind) if priority is None else priority,
            name=name,
        )

    def verify(self, proof: bytes, *, cancelled: Cancelled = None) -> bool:
        """Whether Filecoin's own verifier accepts the joined partitions, under the .vk file."""
        if not isinstance(proof, bytes | bytearray | memoryview):
            raise ArgumentError(f"proof must be bytes, not {type(proof).__name__}")
        files, raw = self._parameters, bytes(proof)
        files._require(files.vk_path)
        try:
            if len(split_proofs(raw)) != self.partition_count:
                return False
        except ProofError:
            return False
        command = {"command": "verify", "proof_type": self._proof_type}
        try:
            with borrow(files.folder, files.vk_path) as worker:
                parts = [self._statement, raw]
                reply = worker.call(command, parts, cancelled=cancelled, failure=ParamsError)
        except ParamsError as error:
            raise ParamsError(f"cannot verify with {files.vk_path}: {error}") from None
        return bool(reply.head["valid"])

    def _require_accepted(self, proof: bytes, cancelled: Cancelled = None) -> None:
        if not self.verify(proof, cancelled=cancelled):
            key = self._parameters.vk_path
            raise VerificationError(
                f"Filecoin's verifier rejects the proof: is {key} the wrong key?"
            )


def _post_fields(miner_id: int, randomness: bytes, partition_index: int) -> dict[str, object]:
    return {
        "prover_id": prover_id(miner_id),
        "randomness": as_digest("randomness", randomness),
        "partition_index": as_number("partition_index", partition_index, 32),
    }
