"""Memory that the engine's owner holds out of the budget."""

from pysupraseal import Priority
from pysupraseal._engine.engine import set_aside
from support.engine import filling, proves
from support.waiting import eventually


def test_it_holds_back_all_but_a_lone_partition_and_a_critical_one(make_engine, tiny, gate):
    (path, witnesses), engine = tiny, make_engine(memory="1GiB", producers=2)
    set_aside(engine, 1 << 30)
    job = engine.submit(path, [filling(each, gate) for each in witnesses[:2]])
    eventually(lambda: gate.arrivals)
    urgent = engine.submit(path, [filling(witnesses[2])], priority=Priority.CRITICAL)
    assert proves(urgent, path, witnesses[2])
    assert (len(gate.arrivals), engine.stats().queues["queued"]) == (1, 1)
    set_aside(engine, 0)
    eventually(lambda: len(gate.arrivals) == 2)
    gate.open()
    assert proves(job, path, *witnesses[:2])
