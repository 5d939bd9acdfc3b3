"""Daemons for tests, in this process or in their own, and calls to them."""

import asyncio
import os
import subprocess
import sys
import threading
from concurrent.futures import Future
from contextlib import contextmanager

import grpc
import pytest

from pysupraseal._daemon.client import OPTIONS, Client
from pysupraseal._daemon.readiness import PASSING
from pysupraseal._daemon.schema import SERVICE, message_types
from pysupraseal._daemon.server import running
from pysupraseal.filecoin._messages import parse_message
from support.waiting import eventually

PATIENCE = 300


def sample(folder, name, **changes):
    return parse_message((folder / f"{name}.json").read_bytes()) | changes


def tiers(caller):
    listed = {each["circuit_id"]: each["tier"] for each in caller.call("GetStatus")["loaded_srs"]}
    return listed["winning-2k"], listed["wpost-2k"]


class Caller(Client):
    def __init__(self, address, credentials=None):
        if credentials:
            self.channel = grpc.secure_channel(address, credentials, OPTIONS)
        else:
            super().__init__(address)

    def call(self, method, **fields):
        return super().call(method, PATIENCE, **fields)

    def prove(self, message):
        return self.call("Prove", submit=message)["result"]

    def submit(self, message):
        return self.call("SubmitProof", **message)["job_id"]

    def status_of(self, job_id, timeout_ms=0):
        return self.call("AwaitProof", job_id=job_id, timeout_ms=timeout_ms)["status"]

    def refusal(self, method, **fields):
        with pytest.raises(grpc.RpcError) as caught:
            self.call(method, **fields)
        return f"{caught.value.code().name}: {caught.value.details()}"

    def readiness(self, kind):
        (own,) = (
            each for each in self.call("GetStatus")["readiness"] if each["proof_kind"] == kind
        )
        return own["state"], own["reason"]

    def unfinished(self):
        queues = self.call("GetStatus")["queues"]
        return sum(queue["pending"] + queue["in_progress"] for queue in queues)


@contextmanager
def in_this_process(config, *, settled=True):
    """With `settled`, the daemon has examined its files, and does nothing in the background."""
    started, stop = Future(), threading.Event()

    async def main():
        try:
            async with running(config) as daemon:
                started.set_result(daemon)
                await asyncio.to_thread(stop.wait)
        except Exception as error:
            started.set_exception(error)

    (thread := threading.Thread(target=asyncio.run, args=[main()])).start()
    try:
        daemon = started.result(PATIENCE)
        circuits = daemon.service.proving.readiness.circuits
        if settled:
            eventually(
                lambda: all(each.state not in PASSING for each in list(circuits.values())), PATIENCE
            )
        yield daemon
    finally:
        stop.set()
        thread.join()


@contextmanager
def in_own_process(
    scratch, folder, device, *flags, await_ready=True, prefix=(), stderr=None, more_config=()
):
    """Gives the process and a Caller. The same scratch folder means the same socket."""
    config, log, address = scratch / "cuzk.toml", scratch / "log", f"unix://{scratch}/sock"
    lines = "[srs]", f'param_cache = "{folder}"', "[gpus]", f'devices = ["{device}"]', *more_config
    config.write_text("\n".join(lines))
    command = [sys.executable, "-m", "pysupraseal", "serve", "-c", config, "-l", address, *flags]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with (
        log.open("w") as sink,
        subprocess.Popen([*prefix, *command], stderr=stderr or sink, env=environment) as process,
        Caller(address) as caller,
    ):
        try:
            if await_ready:
                eventually(lambda: "ready on" in log.read_text() or process.poll(), PATIENCE)
                assert process.poll() is None, log.read_text()
            yield process, caller
        finally:
            process.kill()


def send_copies(address, path, count):
    """Of a serialised ProveRequest, all at once. Gives the jobs' errors."""
    raw, reply_type = path.read_bytes(), message_types("Prove")[1]
    with Caller(address) as caller:
        prove = caller.channel.unary_unary(
            f"/{SERVICE.full_name}/Prove", None, reply_type.FromString
        )
        calls = [prove.future(raw, PATIENCE) for _ in range(count)]
        return [call.result().result.error_message for call in calls]
