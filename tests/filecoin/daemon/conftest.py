from concurrent.futures import CancelledError
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

import pytest

from pysupraseal._daemon.config import Config
from pysupraseal._system.address import SocketFile
from pysupraseal.filecoin import Kind, Request
from support.daemon import Caller, in_this_process, sample


@pytest.fixture
def folder(folder_for):
    folder_for("winning-post")
    return folder_for("window-post")


@pytest.fixture
def window(folder):
    return sample(folder, "window-post", request_id="wdpost-1000-0-[1 2 3]")


@pytest.fixture
def scratch():
    """pytest's own folders can be too long for a socket."""
    with TemporaryDirectory() as name:
        yield Path(name)


@pytest.fixture
def start(folder, scratch, best_device):
    """Gives a running daemon and a Caller."""
    usual = {
        "listen": SocketFile(scratch / "sock"),
        "param_cache": folder,
        "devices": (best_device,),
    }
    with ExitStack() as stack:

        def start_one(settled=True, **keys):
            config = Config(**usual | keys)
            daemon = stack.enter_context(in_this_process(config, settled=settled))
            return daemon, stack.enter_context(Caller(str(daemon.address)))

        yield start_one


@pytest.fixture
def caller(start):
    return start()[1]


class Hold:
    """Keeps WindowPoSt's witnesses back until `released` is set."""

    def __init__(self):
        self.released, self.begun, self.stopped = Event(), [], []


@pytest.fixture
def hold(monkeypatch):
    hold, real_witness = Hold(), Request.witness

    def witness(request, partition, *, cancelled):
        if request.parameters.kind is Kind.WINDOW_POST:
            hold.begun.append(partition)
            while not hold.released.wait(0.01):
                if cancelled():
                    hold.stopped.append(partition)
                    raise CancelledError
        return real_witness(request, partition, cancelled=cancelled)

    monkeypatch.setattr(Request, "witness", witness)
    return hold
