"""Benchmarks of a device's own time."""

ROUNDS = 3


class DeviceClock:
    """A timer for pytest-benchmark that advances only by what the probe reports."""

    seconds = 0.0

    @classmethod
    def now(cls):
        return cls.seconds

    @classmethod
    def run(cls, benchmark, work):
        def advance():
            cls.seconds += work()

        benchmark.pedantic(advance, rounds=ROUNDS, warmup_rounds=1)
