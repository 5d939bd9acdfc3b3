"""The TOML file, addresses, and the warning about them."""

import re
from pathlib import Path

import pytest

from pysupraseal import ArgumentError
from pysupraseal._daemon.config import Config, read_config
from pysupraseal._system.address import HostPort, SocketFile, parse_address
from support.process import command

ROOT = Path(__file__).parents[2]


@pytest.fixture
def read(tmp_path):
    def read_text(text):
        (tmp_path / "cuzk.toml").write_bytes(text.encode())
        return read_config(tmp_path / "cuzk.toml")

    return read_text


def test_cuzks_keys_are_read_or_listed(read):
    text = """\ufeff[daemon]\r
        listen = "[::1]:9820"
        status_listen = ""
        [memory]
        total_budget = "auto"
        safety_margin = "5GiB"
        eviction_min_idle = "2m"
        [gpus]
        devices = [1, "0"]
        gpu_threads = 32
        [pipeline]
        enabled = true
        max_parallel_synthesis = 0
    """
    assert read(text) == Config(
        listen=HostPort("::1", 9820),
        safety_margin=5 << 30,
        eviction_min_idle=120,
        devices=(1, 0),
        ignored_keys=("gpus.gpu_threads", "pipeline.enabled"),
    )


def test_the_manuals_example(read):
    (example,) = re.findall(
        r"```toml\n(\[daemon.*?)```", (ROOT / "docs/daemon.md").read_text(), re.S
    )
    config = read(example)
    assert (config.listen, config.ignored_keys) == (Config().listen, ())


@pytest.mark.parametrize(
    "line",
    [
        'daemon.listen = ":9820"',
        'daemon.listen = "unix:///a%41"',
        f'daemon.listen = "/{"a" * 107}"',
        "daemon.status_listen = 9821",
        "daemon.max_jobs_per_kind = true",
        'memory.total_budget = "lots"',
        "memory.eviction_min_idle = -1",
        "gpus.devices = [-1]",
        'cluster.address = "ray://head:10001"',
        'logging.level = "loud"',
        'tls.clientca = "ca.pem"',
        "gpus = 1",
    ],
)
def test_a_bad_value_names_its_key(line, read):
    with pytest.raises(ArgumentError, match=re.escape(f"cuzk.toml: {line.split()[0]} is ")):
        read(line)


def test_files_that_cannot_be_used(read, tmp_path):
    for text, cause in [
        ("[a", "not TOML"),
        ("#" * (2 << 20), "1 MiB"),
        ('tls.client_ca="a"', "mis"),
        ("daemon.max_jobs_per_kind=0x" + "f" * 4000, "digits"),
        ("daemon.listen." + "a." * 3000 + "a=1", "recursion|daemon.listen is"),
    ]:
        with pytest.raises(ArgumentError, match=cause):
            read(text)
    assert "No such file" in command("serve", "-c", tmp_path / "none").refusal()


@pytest.mark.parametrize("text", ["unix:///run/a.sock", "unix:/run/a.sock", "/run/a.sock"])
def test_spellings_of_a_socket(text):
    assert parse_address("listen", text) == SocketFile(Path("/run/a.sock"))


@pytest.mark.parametrize(
    ("host", "warns"),
    [("127.0.0.1", False), ("localhost", False), ("::1", False), ("0.0.0.0", True), ("gpu1", True)],
)
def test_only_an_address_beyond_loopback_warns(host, warns, caplog):
    pytest.importorskip("grpc")
    from pysupraseal._daemon.listening import warn_of_exposure

    warn_of_exposure(Config(listen=HostPort(host, 9820)))  # which opens nothing
    assert ("Curio's client is plaintext" in caplog.text) == warns


@pytest.mark.parametrize(
    ("text", "level"),
    [("warn,cuzk_core=debug", 30), ("h2=off, DEBUG,", 10), ("cuzk_core=trace", 20), ("off", 50)],
)
def test_cuzks_log_filters_and_no_workers(text, level, read):
    config = read(f'logging.level = "{text}"\ngpus.gpu_workers_per_device = 0')
    assert (config.level, config.gpu_workers_per_device) == (level, 1)
