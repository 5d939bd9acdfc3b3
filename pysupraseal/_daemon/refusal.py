"""A call that is answered with a gRPC error."""

from grpc import StatusCode

from pysupraseal.filecoin import RequestError

_MOST_CHARACTERS = 1000
_MOST_FOR_SECTORS = 3_500_000  # 64 partitions of them, and within a client's usual 4 MiB


class RefusalError(Exception):
    def __init__(self, code: StatusCode, reason: str) -> None:
        super().__init__(reason)
        self.code = code


def explain(error: BaseException, most: int = _MOST_CHARACTERS) -> str:
    """Text that fits a reply, whatever a payload or a file's name has put into it."""
    text = " ".join([str(error) or type(error).__name__, *getattr(error, "__notes__", [])])
    return text[:most].encode(errors="backslashreplace").decode()


def explain_failure(error: BaseException) -> str:
    """For a job's result, which has room for the number of every bad sector."""
    return explain(
        error, _MOST_FOR_SECTORS if isinstance(error, RequestError) else _MOST_CHARACTERS
    )
