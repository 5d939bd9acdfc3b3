"""The job of a non-interactive PoRep, which ends when its partitions' proofs have become one."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, InvalidStateError, wait
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from pysupraseal._core.proof import Timings
from pysupraseal._engine import Job
from pysupraseal._engine.job import Ledger
from pysupraseal.errors import InternalError, OutOfMemoryError, ParamsError
from pysupraseal.filecoin._worker import POLL_SECONDS, Cancelled
from pysupraseal.filecoin._workers import borrow

Result = TypeVar("Result")

log = logging.getLogger(__name__)


class Aggregation(NamedTuple):
    statement: bytes
    srs: bytes
    srs_path: Path
    require_accepted: Callable[[bytes, Cancelled], None]


def with_a_second_try(step: Callable[[], Result]) -> Result:
    """The death of one process must not cost the minutes that the other partitions took."""
    try:
        return step()
    except InternalError as error:
        log.warning("%s, so that step is tried once more", error)
    return step()


class AggregatedJob(Job):
    """Its progress and its times are those of its partitions."""

    def __init__(self, partitions: Job, aggregation: Aggregation) -> None:
        super().__init__(partitions.name, partitions.priority, 0)
        self._partitions = partitions
        self.add_done_callback(lambda _: partitions.cancel())
        try:
            threading.Thread(
                target=self._run, args=[aggregation], name="pysupraseal", daemon=True
            ).start()
        except RuntimeError:
            Ledger(self).end(OutOfMemoryError("the aggregation could not start a thread"))

    @property
    def progress(self) -> tuple[int, int]:
        return self._partitions.progress

    @property
    def timings(self) -> list[Timings | None]:
        return self._partitions.timings

    @property
    def queued_seconds(self) -> float:
        return self._partitions.queued_seconds

    @property
    def produce_seconds(self) -> float:
        return self._partitions.produce_seconds

    def running(self) -> bool:
        return (self._partitions.running() or self._partitions.done()) and not self.done()

    def _run(self, aggregation: Aggregation) -> None:
        try:
            # A job in the queue holds no process.
            while not (self._partitions.running() or self._partitions.done()):
                wait([self._partitions], 10 * POLL_SECONDS)
            if (proof := with_a_second_try(lambda: self._aggregate(aggregation))) is None:
                Ledger(self).end(self._partitions.exception())
                return
            with_a_second_try(lambda: aggregation.require_accepted(proof, self.done))
            with suppress(InvalidStateError):  # it was cancelled
                self.set_result(proof)
        except CancelledError:
            self.cancel()
        except Exception as error:
            Ledger(self).end(error)

    def _aggregate(self, aggregation: Aggregation) -> bytes | None:
        """None if a partition failed. The SRS's tables are made while the partitions are proved."""
        statement, srs, path, _ = aggregation
        with borrow() as worker:
            try:
                command = {"command": "prepare_srs"}
                worker.call(command, [srs], cancelled=self.done, failure=ParamsError)
            except ParamsError as error:
                raise ParamsError(f"cannot aggregate with {path}: {error}") from None
            if self._partitions.exception() is not None:
                return None
            parts = [statement, self._partitions.result(), srs]
            reply = worker.call({"command": "aggregate"}, parts, cancelled=self.done)
        return reply.parts[0].tobytes()
