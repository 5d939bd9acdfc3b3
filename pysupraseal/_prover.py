"""Proving, in one call or as a start and a finish."""

import copy
import math
import numbers
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, Generic, TypeAlias, TypeVar

from pysupraseal._circuit.bases import Bases, Opening
from pysupraseal._circuit.circuit import (
    Circuit,
    as_circuit,
    evaluating,
    fitted,
    owner_of,
    require_fit,
)
from pysupraseal._circuit.witness import Witness
from pysupraseal._core.assignment import Assignment
from pysupraseal._core.blame import after_a_checked_witness
from pysupraseal._core.layout import Limbs
from pysupraseal._core.params import Params, Progress, own_key_of
from pysupraseal._core.proof import Proof, Timings, proof_from_abi
from pysupraseal._core.scalars import field_elements, to_scalars
from pysupraseal._core.verifier import VerifyingKey, invalid_partitions
from pysupraseal._native import handles
from pysupraseal._system.closing import Closing
from pysupraseal._system.devices import DeviceId, resolve
from pysupraseal._system.files import AnyPath
from pysupraseal._system.fork import Home
from pysupraseal._system.library import library
from pysupraseal._system.sizes import parse_size
from pysupraseal.errors import ArgumentError, ClosedError, VerificationError

Result = TypeVar("Result")
Outcome: TypeAlias = Proof | VerificationError


class GpuMutex(Closing):
    """Proofs that share one take turns for their kernels, and overlap in everything else.

    Proofs are right without one: the library also guards each device itself.
    """

    def __init__(self) -> None:
        library().device_count("cpu")  # names the fault in a forked child, as a mutex cannot
        self._handle: handles.Mutex | None = handles.Mutex(library())

    def close(self) -> None:
        """Calls that are using the mutex finish normally."""
        self._handle = None


class PendingProof(Closing, Generic[Result]):
    """What Prover.start or start_batch returns. Any thread may finish it, once."""

    def __init__(self, handle: handles.Pending, complete: Callable[[], Result]) -> None:
        self._handle, self._complete = handle, complete

    def finish(self) -> Result:
        """Does the host's part, and the prover's check. Works after the prover is closed."""
        return self._complete()

    def close(self) -> None:
        """Abandons the proof unless it is finished. So does dropping the last reference."""
        self._handle.close()


class Prover(Closing):
    """Proves over one parameter file, which loads in the background. Threads may share it.

    circuit: the constraints that the parameters are for. With it, a Witness can be proved,
    and is proved over the prepared key if there is one.
    device: "auto", "cpu", "cuda" (a batch spreads over every GPU) or "cuda:<index>".
    verify: check each proof with the independent verifier before returning it.
    vram_limit: the most memory to use on each device, in bytes or as in "9.5GiB".
    idle_seconds: give device memory back after this long without a proof; math.inf keeps it.
    """

    _urgent = False
    _poll: Callable[[], None] | None = None

    def __init__(
        self,
        params: Params | AnyPath,
        *,
        circuit: Circuit | None = None,
        device: str = "auto",
        verify: bool = True,
        vram_limit: int | str | None = None,
        idle_seconds: float | None = None,
    ) -> None:
        limit = 0 if vram_limit is None else parse_size("vram_limit", vram_limit)
        idle = idle_option(idle_seconds)
        self._params = params if isinstance(params, Params) else Params(params)
        self._circuit = None if circuit is None else as_circuit(circuit)
        if self._circuit:
            require_fit(self._circuit, self._params)
        self._home = Home()
        self._device_id = resolve(device, warn=True)
        self._bases = self._open(Opening(self._params.path, self._device_id, limit, idle))
        try:
            self._key = own_key_of(self._params) if verify else None
        except BaseException:
            self.close()
            raise

    def _open(self, opening: Opening) -> Bases:
        return Bases(opening, self._circuit)

    def __repr__(self) -> str:
        return f"<Prover of {self._params.path} on {self._device_id}>"

    @property
    def params(self) -> Params:
        return self._params

    @property
    def device(self) -> str:
        """The device that was chosen; never "auto"."""
        return str(self._device_id)

    def close(self) -> None:
        """Frees the parameters, once running calls and pending proofs are done with them."""
        self._bases.close()

    def wait_until_loaded(self, *, progress: Progress | None = None) -> None:
        """Returns once every point is loaded and found on its curve. Proving does not need this."""
        self._home.require()
        self._bases.wait_until_loaded(self._circuit, progress)

    def prove(
        self,
        assignment: Assignment | Witness,
        *,
        r: int | None = None,
        s: int | None = None,
        mutex: GpuMutex | None = None,
    ) -> Proof:
        """Give r and s only to repeat a proof: they are what hides the witness."""
        return self.start(assignment, r=r, s=s, mutex=mutex).finish()

    def prove_batch(
        self,
        assignments: Iterable[Assignment | Witness],
        *,
        r: Iterable[int] | None = None,
        s: Iterable[int] | None = None,
        mutex: GpuMutex | None = None,
    ) -> list[Proof]:
        """One proof for each assignment, in order."""
        return self.start_batch(assignments, r=r, s=s, mutex=mutex).finish()

    def start(
        self,
        assignment: Assignment | Witness,
        *,
        r: int | None = None,
        s: int | None = None,
        mutex: GpuMutex | None = None,
    ) -> PendingProof[Proof]:
        """Does the device's part of `prove`. When this returns, a, b and c may be overwritten.

        Leave inputs, aux and the densities unchanged until the proof is finished or closed.
        """
        batch = self.start_batch(
            [assignment], r=None if r is None else [r], s=None if s is None else [s], mutex=mutex
        )
        return PendingProof(batch._handle, lambda: batch.finish()[0])

    def start_batch(
        self,
        assignments: Iterable[Assignment | Witness],
        *,
        r: Iterable[int] | None = None,
        s: Iterable[int] | None = None,
        mutex: GpuMutex | None = None,
    ) -> PendingProof[list[Proof]]:
        """As `start`, for `prove_batch`."""
        handle, finish = self._begin(assignments, r, s, mutex)
        return PendingProof(handle, lambda: _all_verified(finish()))

    def _begin(
        self,
        assignments: Iterable[Assignment | Witness],
        r: Iterable[int] | None,
        s: Iterable[int] | None,
        mutex: GpuMutex | None,
    ) -> tuple[handles.Pending, Callable[[], list[Outcome]]]:
        self._home.require()  # before a circuit's lock, or pinned memory that a child lacks
        batch = _as_batch(assignments)
        blinding = _blinding("r", r, len(batch)), _blinding("s", s, len(batch))
        options = (
            *blinding,
            handles.StartOptions(
                _mutex_handle(mutex), self._device_id.gpu, self._urgent, self._poll
            ),
        )
        evaluated = tuple(each for each in batch if isinstance(each, Assignment))
        witnesses = [each for each in batch if isinstance(each, Witness)]
        if not witnesses:
            statements = [each.public_inputs for each in evaluated] if self._key else []
            handle = self._bases.use(None, lambda srs: srs.start(evaluated, *options))
        elif evaluated:
            raise ArgumentError("a batch holds assignments or witnesses, not both")
        elif self._circuit is None:
            raise ArgumentError("to prove a Witness, give its circuit: Prover(params, circuit=...)")
        else:
            packed = tuple(fitted(self._circuit, witness) for witness in witnesses)
            statements = [each.public_inputs for each in packed] if self._key else []
            with evaluating(self._circuit, packed):
                owner = owner_of(self._circuit)
                handle = self._bases.use(
                    self._circuit, lambda srs: srs.start_witnesses(owner, packed, *options)
                )
        return handle, partial(
            _finish, handle, self._params, self._key, statements, bool(witnesses)
        )


class EngineProver(Prover):
    """Loads only what the witnesses of `expected` need, and copies at most `host_limit` bytes."""

    def __init__(
        self, params: AnyPath, expected: Circuit | None, host_limit: int, **options: Any
    ) -> None:
        self._host_limit = host_limit
        super().__init__(params, circuit=expected, **options)
        self._circuit = None  # each job brings its own, and this one may be dropped meanwhile

    def _open(self, opening: Opening) -> Bases:
        return super()._open(replace(opening, host_limit=self._host_limit, loads_everything=False))


class ProverView(Prover):
    """Another prover's parameters, on any device of their back end. `poll` cancels by raising."""

    def __init__(
        self,
        prover: Prover,
        device_id: DeviceId,
        circuit: Circuit | None,
        urgent: bool,
        poll: Callable[[], None],
    ) -> None:
        vars(self).update(vars(prover))
        self._device_id, self._circuit, self._urgent, self._poll = device_id, circuit, urgent, poll

    def start_each(
        self, assignments: Iterable[Assignment | Witness], mutex: GpuMutex
    ) -> PendingProof[list[Outcome]]:
        """As `start_batch`, but a proof that does not verify spoils no other."""
        return PendingProof(*self._begin(assignments, None, None, mutex))


def idle_option(seconds: float | None) -> float:
    if seconds is None:
        return 0
    if not (isinstance(seconds, numbers.Real) and seconds >= 0):
        raise ArgumentError(f"idle_seconds is {seconds!r}; give a number from 0 to math.inf")
    return max(seconds, math.ulp(0))  # to the library, 0 means the default


def _as_batch(assignments: Iterable[Assignment | Witness]) -> tuple[Assignment | Witness, ...]:
    if not isinstance(assignments, Iterable):
        raise ArgumentError(f"expected a list of assignments, not {type(assignments).__name__}")
    batch = tuple(assignments)
    for assignment in batch:
        if not isinstance(assignment, Assignment | Witness):
            raise ArgumentError(
                f"expected an Assignment or a Witness, not {type(assignment).__name__}"
            )
    return batch


def _blinding(name: str, given: Iterable[int] | None, count: int) -> Limbs | None:
    """None has the library draw them: it can wipe its memory, and Python cannot."""
    if given is None:
        return None
    values = field_elements(name, given)
    if len(values) != count:
        raise ArgumentError(f"{name} has {len(values)} values for {count} assignments")
    return to_scalars(values)


def _mutex_handle(mutex: GpuMutex | None) -> handles.Mutex | None:
    if mutex is None:
        return None
    if not isinstance(mutex, GpuMutex):
        raise ArgumentError(f"mutex must be a GpuMutex, not {type(mutex).__name__}")
    if (handle := mutex._handle) is None:
        raise ClosedError("the mutex is closed")
    return handle


def _finish(
    handle: handles.Pending,
    params: Params,
    key: VerifyingKey | None,
    statements: list[list[int]],
    is_checked: bool,
) -> list[Outcome]:
    results = handle.finish()
    try:
        proofs = [proof_from_abi(raw, Timings(**timings)) for raw, timings in results]
    except ValueError as error:
        raise VerificationError(f"a point of the proof {error}") from None
    outcomes: list[Outcome] = list(proofs)
    for index in invalid_partitions(key, proofs, statements) if key else ():
        which = "the proof" if len(proofs) == 1 else f"in this batch, proof {index}"
        cause = (
            after_a_checked_witness(params.path)
            if is_checked
            else f"the assignment does not satisfy the circuit of {params.path}, or the device "
            "made an error"
        )
        outcomes[index] = VerificationError(f"{which} does not verify: {cause}")
    return outcomes


def _all_verified(outcomes: list[Outcome]) -> list[Proof]:
    for outcome in outcomes:
        if isinstance(outcome, VerificationError):
            raise copy.copy(outcome)  # the list would tie it to its own traceback
    return [outcome for outcome in outcomes if isinstance(outcome, Proof)]
