"""Tells gRPC's health service and the log what is ready, and notices when no GPU is left."""

import asyncio
import logging
from dataclasses import dataclass
from typing import Any

from pysupraseal._daemon.names import NAMES
from pysupraseal._daemon.readiness import PASSING, Condition, State
from pysupraseal._daemon.schema import SERVICE
from pysupraseal._daemon.status import Status
from pysupraseal._engine import Engine
from pysupraseal._engine.executor import Executor
from pysupraseal.errors import DeviceError
from pysupraseal.filecoin import Kind

_WATCH_SECONDS = 0.25
_SETTLING_STEP_SECONDS = 0.02
_MOST_SETTLING_SECONDS = 10

log = logging.getLogger(__name__)


@dataclass
class Health:
    engine: Executor
    status: Status
    checks: Any  # gRPC's servicer

    def __post_init__(self) -> None:
        self._told: dict[str, bool] = {}
        self._out: set[str] = set()
        self._was_serving: bool | None = None

    async def settle(self) -> None:
        """Waits a little for what is nearly ready, so that the first answer is worth having."""
        for _ in range(round(_MOST_SETTLING_SECONDS / _SETTLING_STEP_SECONDS)):
            conditions = self.status.conditions(self.engine.stats())
            awaited = [Kind.WINNING_POST] if self.status.is_serving(conditions) else list(Kind)
            if not any(conditions[kind].state in PASSING for kind in awaited):
                break
            await asyncio.sleep(_SETTLING_STEP_SECONDS)
        await self._tell()

    async def watch(self, place: str) -> DeviceError:
        """Ends only once this machine has no device left. A cluster may get new ones."""
        for kind, condition in self.status.conditions(self.engine.stats()).items():
            if condition.state is State.MISSING:
                log.warning("%s is not ready: %s", NAMES[kind].status, condition.reason)
        while True:
            self._announce(await self._tell(), place)
            devices = self.engine.stats().devices
            for each in devices:
                if each.out_because and each.device not in self._out:
                    log.error("%s is out: %s", each.device, each.out_because)
            self._out = {each.device for each in devices if each.out_because}
            if isinstance(self.engine, Engine) and len(self._out) == len(devices):
                reasons = "; ".join(f"{each.device}: {each.out_because}" for each in devices)
                return DeviceError(f"no device is left ({reasons})")
            await asyncio.sleep(_WATCH_SECONDS)

    def _announce(self, conditions: dict[Kind, Condition], place: str) -> None:
        """The first WinningPoSt after "ready" must be as fast as any."""
        is_serving = self.status.is_serving(conditions)
        if is_serving == self._was_serving or self.status.is_draining:
            return
        if not is_serving:
            log.warning("listening on %s, but no kind of proof can be made now", place)
        elif conditions[Kind.WINNING_POST].state in PASSING:
            return
        else:
            log.info("ready on %s", place)
        self._was_serving = is_serving

    async def _tell(self) -> dict[Kind, Condition]:
        conditions = self.status.conditions(self.engine.stats())
        is_serving = self.status.is_serving(conditions)
        answers = dict.fromkeys(("", SERVICE.full_name), is_serving)
        answers |= {NAMES[kind].status: each.is_ready for kind, each in conditions.items()}
        for name, is_ready in answers.items():
            if self._told.get(name) != is_ready:
                await self.checks.set(name, "SERVING" if is_ready else "NOT_SERVING")
        self._told = answers
        return conditions
