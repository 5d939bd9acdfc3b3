"""Whole jobs as on the cards that providers own, without a prepared key and then with one."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from pysupraseal import prepare_key
from pysupraseal._circuit.prepared import prepared_path
from pysupraseal._cli.prepare import KINDS_THAT_GAIN
from pysupraseal.filecoin import Kind
from support.whole_jobs import DEVICE, daemon_on, inputs_for, removing, time_jobs

SMALLEST = "9.5GiB"
CARDS = {
    "whole": {},
    "xyzz": {"environment": ["PYSUPRASEAL_ADDITIONS=xyzz"]},
    "22GiB": {"gpus": ['vram_limit = "22GiB"']},
    "small_host": {"gpus": ['vram_limit = "22GiB"'], "memory": ['total_budget = "16GiB"']},
    SMALLEST: {"gpus": [f'vram_limit = "{SMALLEST}"']},
}


@pytest.fixture(scope="module", params=[Kind.POREP, Kind.SNAP_DEALS, Kind.WINDOW_POST])
def inputs(request):
    with inputs_for(request.param) as made:
        yield made


@pytest.fixture(scope="module")
def seconds_to_prepare(inputs):
    """None if the folder had a key already, which is then kept."""
    if (files := inputs.files).kind not in KINDS_THAT_GAIN:
        pytest.skip("it gains nothing from a prepared key")
    if prepared_path(files.params_path).exists():
        yield None
        return
    if DEVICE.id == "cpu":
        pytest.skip("preparing takes too long without a GPU")
    circuit, began = files.circuit(), time.perf_counter()
    path = prepare_key(files.params_path, circuit, device=DEVICE.id, vram_limit=SMALLEST)
    with removing([path]):
        yield time.perf_counter() - began


def time_on_card(benchmark, inputs, card):
    with daemon_on(inputs, **CARDS[card]) as daemon:
        with ThreadPoolExecutor(1) as pool:
            job = pool.submit(daemon.prove)
            benchmark.extra_info["winning_posts"] = daemon.winning_posts_during([job])
            job.result()
        time_jobs(benchmark, daemon)


@pytest.mark.parametrize("card", [name for name in CARDS if name != "whole"])
def test_plain_key(benchmark, inputs, card):
    time_on_card(benchmark, inputs, card)


@pytest.mark.parametrize("card", CARDS)
def test_prepared_key(benchmark, inputs, seconds_to_prepare, card):
    benchmark.extra_info["seconds_to_prepare"] = seconds_to_prepare
    time_on_card(benchmark, inputs, card)
