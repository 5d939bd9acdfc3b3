"""The package's exceptions. All derive from Error."""


class Error(Exception):
    """The base of every exception that the package raises."""


class ArgumentError(Error, ValueError):
    """An argument or an environment variable has a value that cannot be used."""


class ParamsError(Error):
    """A .params or .vk file is missing, damaged or has changed."""


class AssignmentError(Error, ValueError):
    """An assignment is malformed or does not fit the parameters."""


class UnsatisfiedError(AssignmentError):
    """A witness fails a constraint of its circuit.

    constraint: the number of the first that fails, counted from 0.
    values: its sides a, b and c at the witness. The message leaves them out, as they are secret.
    """

    constraint: int | None = None
    values: tuple[int, int, int] | None = None


class CircuitError(Error, ValueError):
    """A circuit or its file is malformed, or does not fit the parameters."""


class ProofError(Error, ValueError):
    """Bytes are not the encoding of a proof."""


class VerificationError(Error):
    """The prover made a proof that fails its own check."""


class DeviceError(Error):
    """The GPU failed."""


class NoDeviceError(DeviceError):
    """There is no driver, no GPU, no such GPU, or no code for this GPU."""


class OutOfMemoryError(Error, MemoryError):
    """There is too little GPU or host memory, or a limit on it is too low."""


class WriteError(Error, OSError):
    """A file could not be written. What stood under its name is unchanged."""


class ClosedError(Error):
    """An object was used after it was closed or finished."""


class LibraryError(Error):
    """The native library is missing or does not fit this package."""


class InternalError(Error):
    """The native library met a fault of its own."""


class NoGpuWarning(UserWarning):
    """device="auto" found no GPU and took the CPU, or a GPU that is too old was skipped."""


class NoCeremonyWarning(UserWarning):
    """`setup` made parameters alone, so whoever controls this machine could forge proofs."""
