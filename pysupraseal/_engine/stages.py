"""What a partition goes through, by the names that traces and statistics give it."""

from enum import StrEnum

TRACE_VERSION = 1


class Stage(StrEnum):
    """In order. A partition that is given as an assignment skips PRODUCE."""

    QUEUED = "queued"
    PRODUCE = "produce"
    READY = "ready"
    START = "start"
    KERNELS = "kernels"  # lies inside START, and only a trace has it
    FINISH = "finish"


STAGES_OF_A_TASK = tuple(stage for stage in Stage if stage is not Stage.KERNELS)
STAGES_ON_A_DEVICE = (Stage.START, Stage.KERNELS, Stage.FINISH)
