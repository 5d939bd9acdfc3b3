"""What the prover needs to know of one synthesized circuit."""

from typing import Self

from pysupraseal._core import npz
from pysupraseal._core.file_kinds import FileKind, naming_mistakes
from pysupraseal._core.layout import AnyBuffer, Density, Limbs, as_bitmap, as_scalars
from pysupraseal._core.scalars import encode, from_scalars
from pysupraseal._system.files import AnyPath, reading, writing
from pysupraseal.errors import ArgumentError, AssignmentError, OutOfMemoryError

_KEYS = ("a", "b", "c", "inputs", "aux", "a_aux_density", "b_input_density", "b_aux_density")


class Assignment:
    """Views of the caller's buffers: nothing is copied, and later writes to them are seen.

    a, b and c hold one scalar for each constraint. `inputs` begins with the constant one. The
    densities tell which variables the A and B queries use, as 64-bit words or as booleans.
    """

    __slots__ = _KEYS
    a: Limbs
    b: Limbs
    c: Limbs
    inputs: Limbs
    aux: Limbs
    a_aux_density: Limbs
    b_input_density: Limbs
    b_aux_density: Limbs

    def __init__(
        self,
        *,
        a: AnyBuffer,
        b: AnyBuffer,
        c: AnyBuffer,
        inputs: AnyBuffer,
        aux: AnyBuffer,
        a_aux_density: AnyBuffer,
        b_input_density: AnyBuffer,
        b_aux_density: AnyBuffer,
    ) -> None:
        self.a, self.b, self.c = as_scalars("a", a), as_scalars("b", b), as_scalars("c", c)
        self.inputs, self.aux = as_scalars("inputs", inputs), as_scalars("aux", aux)
        if not len(self.a) == len(self.b) == len(self.c):
            raise AssignmentError(
                f"a, b and c have {len(self.a)}, {len(self.b)} and {len(self.c)} scalars; "
                "each needs one for every constraint"
            )
        self.a_aux_density = as_bitmap("a_aux_density", a_aux_density, len(self.aux))
        self.b_input_density = as_bitmap("b_input_density", b_input_density, len(self.inputs))
        self.b_aux_density = as_bitmap("b_aux_density", b_aux_density, len(self.aux))

    def __setattr__(self, name: str, value: object) -> None:
        # The library reads these buffers without the GIL, so none may be swapped out under it.
        if hasattr(self, name):
            raise AttributeError(f"cannot replace {name}: write into it, or make a new Assignment")
        super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"cannot delete {name}")

    def __repr__(self) -> str:
        sizes = f"{len(self.a)} constraints, {len(self.inputs)} inputs, {len(self.aux)} aux"
        return f"<Assignment of {sizes}>"

    @property
    def public_inputs(self) -> list[int]:
        """The inputs after the constant one, as `verify` takes them."""
        return public_inputs(self.inputs)

    @classmethod
    def load(cls, path: AnyPath, *, mmap: bool = False) -> Self:
        """Reads an .npz whose keys are the constructor's arguments; other keys are ignored.

        With `mmap`, a file that `save` wrote is mapped read-only, and its checksums are not read.
        """
        with (
            naming_mistakes(path, AssignmentError, FileKind.NPZ),
            reading(path, AssignmentError) as file,
        ):
            try:
                return cls(**npz.read(file, _KEYS, mapped=mmap))
            except npz.DAMAGE as error:
                raise AssignmentError(f"{path} is not an assignment: {error}") from error
            except MemoryError as error:
                raise OutOfMemoryError(f"cannot hold {path} in memory: {error}") from error

    def save(self, path: AnyPath) -> None:
        """Writes an .npz that numpy reads and `load` can map. It appears whole or not at all."""
        with writing(path) as file:
            npz.write(file, {key: getattr(self, key) for key in _KEYS})

    def _densities(self) -> tuple[Density, Density, Density]:
        """Counted for each proof, since the caller may have refilled the buffers."""
        return (
            Density.from_words(self.a_aux_density, len(self.aux)),
            Density.from_words(self.b_input_density, len(self.inputs)),
            Density.from_words(self.b_aux_density, len(self.aux)),
        )


def public_inputs(inputs: Limbs) -> list[int]:
    if inputs[:1].tobytes() != encode(1):
        raise AssignmentError(
            "inputs must begin with the constant one, in Montgomery form as to_scalars gives it"
        )
    try:
        return from_scalars(inputs)[1:]
    except ArgumentError as error:
        raise AssignmentError(f"inputs: {error}") from None
