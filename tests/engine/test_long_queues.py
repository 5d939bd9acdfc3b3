"""A long queue makes no submission or cancellation dearer."""

import gc
import weakref

from pysupraseal import Job, Priority
from support.engine import filling, proves
from support.waiting import eventually


def test_the_work_grows_with_the_jobs_and_not_their_square(make_engine, tiny, gate, monkeypatch):
    (path, (witness, *_)), engine, looks = tiny, make_engine(producers=1), []
    first = engine.submit(path, [filling(witness, gate)])
    eventually(lambda: gate.arrivals)
    real_done = Job.done
    monkeypatch.setattr(Job, "done", lambda job: looks.append(None) or real_done(job))
    jobs = [engine.submit(path, [filling(witness)] * 2) for _ in range(500)]
    assert all(job.cancel() for job in jobs[1::2] + jobs[::2])
    assert len(looks) < 10 * len(jobs)
    stats = engine.stats()
    assert (stats.cancelled_jobs, stats.queues["queued"]) == (500, 0)
    gate.open()
    assert proves(first, path, witness)


def test_a_job_cancelled_within_the_queue_lets_go_and_spares_the_rest(make_engine, tiny, gate):
    (path, witnesses), engine = tiny, make_engine(producers=1)
    engine.submit(path, [filling(witnesses[0], gate)], priority=Priority.HIGH)
    eventually(lambda: gate.arrivals)
    before = engine.submit(path, map(filling, witnesses[:2]), priority=Priority.HIGH)
    held = weakref.ref(partition := filling(witnesses[2]))
    middle = engine.submit(path, [partition] * 2, priority=Priority.HIGH)
    after = engine.submit(path, map(filling, witnesses[3:5]), priority=Priority.HIGH)
    del partition
    middle.cancel()
    gc.collect()
    assert held() is None
    gate.open()
    assert proves(before, path, *witnesses[:2])
    assert proves(after, path, *witnesses[3:5])
