"""A call that is answered with a gRPC error."""

from grpc import StatusCode


class RefusalError(Exception):
    def __init__(self, code: StatusCode, reason: str) -> None:
        super().__init__(reason)
        self.code = code


def explain(error: BaseException) -> str:
    """Text that fits a reply, whatever a payload or a file's name has put into it."""
    text = " ".join([str(error) or type(error).__name__, *getattr(error, "__notes__", [])])
    return text[:1000].encode(errors="backslashreplace").decode()
