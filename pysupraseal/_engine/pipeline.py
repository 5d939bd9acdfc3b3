"""Runs the scheduler's moves: produce, start, finish and verify, and what follows a failure."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest

from pysupraseal._circuit.circuit import Circuit, owner_of
from pysupraseal._circuit.witness import Witness, packed_of
from pysupraseal._core.blame import after_a_checked_witness
from pysupraseal._core.layout import Limbs
from pysupraseal._core.pool import PinnedPool, keep_within
from pysupraseal._core.proof import Proof
from pysupraseal._core.scalars import to_scalars
from pysupraseal._engine.devices import EngineDevice
from pysupraseal._engine.job import Buffers, Priority, as_made
from pysupraseal._engine.needs import Needs
from pysupraseal._engine.raised import add_note, forget_locals
from pysupraseal._engine.recorder import Recorder
from pysupraseal._engine.scheduler import Moves, Scheduler
from pysupraseal._engine.stages import Stage
from pysupraseal._engine.task import (
    Failure,
    Task,
    largest_witness_bytes,
    partition_bytes,
    pooled_count,
)
from pysupraseal._prover import Outcome, PendingProof, Prover, ProverView
from pysupraseal._system.devices import DeviceId
from pysupraseal._system.fork import HomeCondition
from pysupraseal.errors import (
    DeviceError,
    InternalError,
    OutOfMemoryError,
    ParamsError,
    VerificationError,
)

_DEVICE_FAULTS = (DeviceError, InternalError)
_LOAD_FAULTS = (*_DEVICE_FAULTS, OutOfMemoryError, ParamsError)
_WORTH_A_RETRY = (*_DEVICE_FAULTS, OutOfMemoryError, VerificationError)


def _in_background(work: Callable[[], None]) -> bool:
    try:
        threading.Thread(target=work, name="pysupraseal", daemon=True).start()
    except RuntimeError:
        return False
    return True


@dataclass
class Pipeline:
    """Each running step has a thread, so one that hangs holds up nothing else."""

    scheduler: Scheduler
    pool: PinnedPool
    recorder: Recorder
    open_prover: Callable[[Task, DeviceId, bool], Prover]  # the last: whether it is kept
    needs_of: Callable[..., Needs]
    device_timeout: float

    def __post_init__(self) -> None:
        self.changed = HomeCondition()
        self.retries = 0
        self._stale = self._stopped = False
        # Not on callers' threads, where Ctrl-C could fall between a decision and its carrying out.
        threading.Thread(target=self._dispatch, name="pysupraseal", daemon=True).start()

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Every change of state goes through here, so that the scheduler looks again."""
        with self.changed:
            self._stale = True
            self.changed.notify_all()
            yield

    def stop(self) -> None:
        """Waits for the steps that are running, then frees everything. No job may be unfinished."""
        with self.changing():
            self.changed.wait_for(lambda: not (self.scheduler.is_busy or self.scheduler.waiting))
            self._stopped = True
            self.changed.notify_all()
            self.scheduler.budget.evict_all()
            outputs = self.recorder.detach()
        self.scheduler.budget.evictions.complete()
        self.pool.close()
        for output in outputs:
            output.close()

    def _dispatch(self) -> None:
        while not self._stopped:
            self._carry_out(self._next_moves())

    def _next_moves(self) -> Moves:
        with self.changed:
            self.changed.wait_for(lambda: self._stale or self._stopped, self.scheduler.patience)
            self._stale = False
            self.changed.notify_all()
            return self.scheduler.advance()

    def _carry_out(self, moves: Moves) -> None:
        for tasks in moves.prove:
            self._spawn(tasks, partial(self._prove, tasks))
        for task, device in moves.prepare:
            self._spawn([task], partial(self._prepare, task, device))
        for job, error in moves.fail.items():
            # The job's callbacks are the caller's code, which may block.
            if not _in_background(partial(job._fail, error)):
                job._fail(error)

    def _spawn(self, tasks: list[Task], step: Callable[[], Sequence[Outcome] | None]) -> None:
        def run() -> None:
            try:
                outcomes = step()
            except BaseException as error:
                forget_locals(error)
                self._all_failed(tasks, error)
                return
            for task, outcome in zip_longest(tasks, outcomes or ()):
                if isinstance(outcome, VerificationError):
                    self._failed(task, outcome)
                else:
                    self._succeeded(task, outcome)

        if not _in_background(run):
            self._all_failed(tasks, OutOfMemoryError("the engine could not start a thread"))

    def _prepare(self, task: Task, device: EngineDevice) -> None:
        assert task.opened is not None
        budget = self.scheduler.budget
        if task.circuit:
            self._plan_for(task, task.circuit, 0)  # as the load will
        if task.needs_evictions or task.priority is not Priority.CRITICAL:
            budget.evictions.complete()
        with self.changed:
            room_for_pool, kept = budget.total - budget.params_bytes, budget.is_kept(task.file)
        keep_within(self.pool, room_for_pool)
        task.prover = task.opened.prover(partial(self.open_prover, task, device.device_id, kept))
        if task.source is None:
            task.prover.wait_until_loaded(progress=partial(_report_load, task))
        elif not task.job.done():  # evicting and opening may have taken long
            buffers = Buffers(partial(self._take_buffer, task), task.job)
            given = task.source(buffers) if callable(task.source) else task.source
            made = as_made(given, task.circuit)
            if task.circuit and isinstance(made, Witness):
                largest = max(largest_witness_bytes.get(task.circuit, 0), partition_bytes(made))
                largest_witness_bytes[task.circuit] = largest
                self._plan_for(task, task.circuit, max(1, len(packed_of(made).other_values)))
            task.assignment = made

    def _plan_for(self, task: Task, circuit: Circuit, others: int) -> None:
        """No other values stands for a witness that is not made yet."""
        assert task.opened is not None
        owner = owner_of(circuit)  # checks every term at first use, which needs no worker
        if others > task.opened.planned.get(owner.address, -1):
            needs = self.needs_of(task.file.params, circuit=owner, other_count=others)
            with self.changing():
                self.scheduler.budget.grow(task, needs)
                if others:
                    task.file.needs_by_circuit[circuit] = needs
                task.opened.planned[owner.address] = others
            if task.needs_evictions:
                self.scheduler.budget.evictions.complete()

    def _take_buffer(self, task: Task, name: str) -> Limbs:
        if task.circuit:
            return to_scalars([])
        count = task.file.params.aux_count if name == "aux" else task.file.params.domain_size
        return self.pool.scalars(pooled_count(count))[:count]

    def _prove(self, tasks: list[Task]) -> Sequence[Outcome] | None:
        device, began = tasks[0].device, time.monotonic()
        assert device is not None
        pending, sizes = self._start(tasks, device)
        start_seconds = time.monotonic() - began
        with pending:
            with self.changing():
                for task in tasks:
                    self.scheduler.budget.release_rows(task)
                    self.scheduler.move(task, Stage.FINISH)
            if tasks[0].is_unwanted:
                return None
            made = pending.finish()
        outcomes = made if isinstance(made, list) else [made]
        with self.changed:
            for task, proof, size in zip(tasks, outcomes, sizes, strict=True):
                if isinstance(proof, Proof) and proof.timings:
                    device.meter.add(proof.timings, size)
                    self.recorder.proved(task, proof.timings, start_seconds)
        return outcomes

    def _start(
        self, tasks: list[Task], device: EngineDevice
    ) -> tuple[PendingProof[Proof] | PendingProof[list[Outcome]], list[int]]:
        """Also gives their sizes. When this returns, nothing of ours holds a, b and c."""
        first, made = tasks[0], [task.assignment for task in tasks if task.assignment is not None]
        for task in tasks:
            task.assignment = None
        assert first.prover is not None
        patience = min(self.device_timeout * len(tasks), threading.TIMEOUT_MAX / 2)
        watchdog = threading.Timer(patience, self._timed_out, [first, device])
        watchdog.daemon = True
        watchdog.start()
        try:
            urgent, poll = first.priority is Priority.CRITICAL, partial(_stop_if_unwanted, first)
            prover = ProverView(first.prover, device.device_id, first.circuit, urgent, poll)
            sizes = list(map(partition_bytes, made))
            if len(made) == 1:
                return prover.start(made[0], mutex=device.mutex), sizes
            return prover.start_each(made, device.mutex), sizes
        finally:
            watchdog.cancel()

    def _timed_out(self, task: Task, device: EngineDevice) -> None:
        with self.changing():
            if task.stage is Stage.START and task in self.scheduler.admitted:
                self.scheduler.abandon(device, f"no answer in {self.device_timeout:g} s")

    def _succeeded(self, task: Task, proof: Proof | None) -> None:
        with self.changing():
            if task.assignment is not None:
                self.scheduler.move(task, Stage.READY)
                return
            self.scheduler.retire(task)
            if proof is not None and task.device is not None:
                task.job._proofs[task.index] = proof
                # Only now is it known that the witness was good, and the device at fault.
                if task.earlier and task.earlier.unverified:
                    task.earlier.device.count_failure("a proof did not verify")
                task.device.failures = 0
        task.job._finish_if_complete()

    def _all_failed(self, tasks: list[Task], error: BaseException) -> None:
        """Partitions that failed together go again alone, which shows whose fault it was."""
        first = tasks[0]
        if len(tasks) == 1:
            self._failed(first, error)
            return
        with self.changing():
            self.retries += isinstance(error, _WORTH_A_RETRY)
            if first.device and isinstance(error, _DEVICE_FAULTS):
                first.device.count_failure(error)
            for task in tasks:
                self.scheduler.retire(task)
                if not task.is_unwanted:
                    self.scheduler.add(task.again(None))

    def _failed(self, task: Task, error: BaseException) -> None:
        device, unverified = task.device, isinstance(error, VerificationError)
        if device and unverified and task.earlier and task.earlier.unverified:
            path = task.file.params.path
            cause = f"so its witness likely does not satisfy the circuit of {path}"
            if task.circuit:
                cause = f"and {after_a_checked_witness(path)}"
            error = VerificationError(f"partition {task.index} failed verification twice, {cause}")
        elif task.source is not None:
            add_note(error, f"In partition {task.index} of job {task.job.name!r}.")
        with self.changing():
            self.scheduler.retire(task)
            # Such a file must not pass for a loaded one, nor give the next preload a stale error.
            if isinstance(error, _LOAD_FAULTS if task.source is None else ParamsError):
                self.scheduler.budget.evict(task.file)
            if device and isinstance(error, _DEVICE_FAULTS):
                device.count_failure(error)
            if task.is_unwanted:
                return
            if device and isinstance(error, _WORTH_A_RETRY) and task.earlier is None:
                self.retries += 1
                self.scheduler.add(task.again(Failure(device, unverified)))
                return
        task.job._fail(error)


def _stop_if_unwanted(task: Task) -> None:
    if task.is_unwanted:
        raise CancelledError


def _report_load(task: Task, done: int, total: int) -> None:
    _stop_if_unwanted(task)
    if task.progress:
        task.progress(done, total)
