"""One row of the report."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import TypeVar, TypeVarTuple

from pysupraseal.errors import Error

Arguments = TypeVarTuple("Arguments")
Found = TypeVar("Found", "Finding", "Finding | None")


class Verdict(StrEnum):
    OK = "ok"
    WARNING = "warning"  # the daemon will call itself ready
    FAILED = "FAILED"


@dataclass(frozen=True)
class Finding:
    text: str  # of a fault, it says what to do
    verdict: Verdict = Verdict.OK
    facts: Mapping[str, object] = field(default_factory=dict)
    subject: str = ""

    def as_json(self) -> dict[str, object]:
        head = {"subject": self.subject, "verdict": self.verdict.lower(), "text": self.text}
        return {**head, **self.facts}


def found(subject: str, row: Callable[[*Arguments], Found], *arguments: *Arguments) -> Found:
    """A row fails by raising, and the next is still checked."""
    try:
        finding = row(*arguments)
    except (Error, OSError) as error:
        return Finding(str(error), Verdict.FAILED, subject=subject)
    return finding and replace(finding, subject=subject)
