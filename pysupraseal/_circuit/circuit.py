"""A rank-1 constraint system in the compact form that the library evaluates."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Self

from pysupraseal._circuit import circom, compact, pce
from pysupraseal._circuit.arrays import CsrArrays, as_matrices
from pysupraseal._circuit.assembly import Source, assemble
from pysupraseal._circuit.blocks import Block
from pysupraseal._circuit.counts import as_count
from pysupraseal._circuit.csr import csr_blocks
from pysupraseal._circuit.mapped_file import MappedFile
from pysupraseal._circuit.packed import Packed
from pysupraseal._circuit.reader import Reader, opened
from pysupraseal._circuit.rows import Row, row_blocks
from pysupraseal._circuit.satisfaction import add_details, require_satisfied
from pysupraseal._circuit.variables import Variables
from pysupraseal._circuit.witness import Witness
from pysupraseal._core.file_kinds import FileKind, naming_mistakes
from pysupraseal._core.params import Params, Progress
from pysupraseal._native.circuits import CircuitOwner
from pysupraseal._system.files import AnyPath, writing
from pysupraseal._system.library import library
from pysupraseal.errors import ArgumentError, CircuitError, UnsatisfiedError

_KINDS = FileKind.R1CS, FileKind.COMPACT


class Circuit:
    """Constraints a * b = c over a witness's variables. It never changes; threads may share it.

    Variable 0 is the constant one. The public inputs follow it, and then the private values.
    """

    _variables: Variables
    _blocks: tuple[Block, ...]
    _lock: threading.Lock
    _cached_owner: CircuitOwner | None
    _file: MappedFile | None = None

    def __init__(self) -> None:
        raise TypeError("a Circuit comes from Circuit.load, from_rows or from_csr")

    @classmethod
    def load(cls, path: AnyPath, *, progress: Progress | None = None) -> Self:
        """Reads circom's .r1cs or cuzk's PCE file into memory, or maps a file that `save` wrote."""
        with (
            naming_mistakes(path, CircuitError, *_KINDS),
            opened(path, CircuitError, progress) as reader,
        ):
            if reader.begins_with(compact.MAGIC):
                return cls._mapping(path, reader)
            return cls._from_source(_foreign_source(reader))

    @classmethod
    def convert(cls, source: AnyPath, target: AnyPath, *, progress: Progress | None = None) -> Self:
        """As load(source).save(target) and load(target), with one block in memory at a time."""
        with (
            naming_mistakes(source, CircuitError, *_KINDS),
            opened(source, CircuitError, progress) as reader,
        ):
            if reader.begins_with(compact.MAGIC):
                cls._mapping(source, reader).save(target)
            else:
                write_source(_foreign_source(reader), target)
        return cls.load(target)

    @classmethod
    def from_rows(cls, rows: Iterable[Row], *, input_count: int, aux_count: int) -> Self:
        """Each row is (a, b, c), and each of those maps variables to their coefficients.

        `input_count` counts the constant one. Pairs of variable and coefficient do as well as a
        dict, and may repeat a variable.
        """
        inputs, aux = as_count("input_count", input_count), as_count("aux_count", aux_count)
        return cls._from_source(Source(inputs, aux, row_blocks(rows, inputs + aux)))

    @classmethod
    def from_csr(
        cls, a: CsrArrays, b: CsrArrays, c: CsrArrays, *, input_count: int, aux_count: int
    ) -> Self:
        """Each matrix is (row_starts, columns, coefficients), in compressed sparse row form.

        The coefficients are integers, or an (n, 4) array of scalars. Nothing is kept of the arrays.
        """
        inputs, aux = as_count("input_count", input_count), as_count("aux_count", aux_count)
        blocks = csr_blocks(*as_matrices([a, b, c]), inputs + aux)
        return cls._from_source(Source(inputs, aux, blocks))

    @classmethod
    def _from_source(cls, source: Source) -> Self:
        blocks: list[Block] = []
        return cls._of(assemble(source, blocks), blocks)

    @classmethod
    def _mapping(cls, path: AnyPath, reader: Reader) -> Self:
        file = MappedFile(path, reader)
        circuit = cls._of(*compact.read_compact(reader))
        circuit._file = file
        return circuit

    @classmethod
    def _of(cls, variables: Variables, blocks: list[Block]) -> Self:
        circuit = cls.__new__(cls)
        circuit._variables, circuit._blocks = variables, tuple(blocks)
        circuit._lock, circuit._cached_owner = threading.Lock(), None
        return circuit

    def __reduce__(self) -> tuple[object, ...]:
        self._require_intact()
        return self._of, (self._variables, self._blocks)

    def __repr__(self) -> str:
        sizes = f"{self.input_count} inputs, {self.aux_count} aux"
        return f"<Circuit of {self.constraint_count} constraints, {sizes}>"

    @property
    def constraint_count(self) -> int:
        """Includes the row that is added for each input."""
        return sum(block.row_count for block in self._blocks)

    @property
    def term_count(self) -> int:
        """The non-zero coefficients of A, B and C together."""
        return sum(sum(block.term_counts) for block in self._blocks)

    @property
    def input_count(self) -> int:
        """Counts the constant one."""
        return self._variables.input_count

    @property
    def aux_count(self) -> int:
        """The private variables that some constraint uses."""
        return self._variables.aux_count

    @property
    def witness_length(self) -> int:
        """Every variable, used or not."""
        return self._variables.witness_length

    def public_inputs(self, witness: Witness) -> list[int]:
        """The witness's inputs after the constant one, as `verify` takes them."""
        return self._fit(witness).public_inputs

    def check(self, witness: Witness) -> None:
        """Raises UnsatisfiedError for the first constraint that fails. Needs no setup or GPU."""
        with self._reading():
            require_satisfied(self._blocks, self._fit(witness))

    def save(self, path: AnyPath) -> None:
        """Writes the compact file, which `load` maps. It appears whole or not at all."""
        with writing(path) as file, self._reading():
            writer = compact.Writer(file)
            for block in self._blocks:
                writer.append(block)
            writer.finish(self._variables)

    def _require_intact(self) -> None:
        if self._file:
            self._file.require_intact()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """Goes around whatever reads the arrays. A file that changed explains any other error."""
        self._require_intact()
        try:
            yield
        finally:
            self._require_intact()

    def _fit(self, witness: Witness) -> Packed:
        """The arrays that the library takes for this witness."""
        if not isinstance(witness, Witness):
            raise ArgumentError(f"expected a Witness, not {type(witness).__name__}")
        self._require_intact()
        return witness._packed.fitted(self._variables)

    def _owner(self) -> CircuitOwner:
        """Made at first use, since the library then checks every term."""
        with self._lock, self._reading():
            if self._cached_owner is None:
                self._cached_owner = CircuitOwner(library(), self._variables, self._blocks)
            return self._cached_owner

    def _section_sizes(self) -> dict[str, int]:
        """What the circuit's Params must have, by attribute."""
        variables = self._variables
        return {
            "domain_size": 1 << (self.constraint_count - 1).bit_length(),
            "input_count": self.input_count,
            "aux_count": self.aux_count,
            "a_count": self.input_count + variables.a_aux.set_bits,
            "b_count": variables.b_input.set_bits + variables.b_aux.set_bits,
        }

    def _check_fits(self, params: Params) -> None:
        """Tells of a mismatch before the parameters are loaded for nothing."""
        for name, needed in self._section_sizes().items():
            if (found := getattr(params, name)) != needed:
                raise CircuitError(
                    f"{params.path} is for another circuit: its {name} is {found}, "
                    f"and this circuit's is {needed}"
                )


def as_circuit(circuit: object) -> Circuit:
    if not isinstance(circuit, Circuit):
        raise ArgumentError(
            f"circuit must be a Circuit, as Circuit.load gives, not {type(circuit).__name__}"
        )
    return circuit


def require_intact(circuit: Circuit) -> None:
    circuit._require_intact()


def require_fit(circuit: Circuit, params: Params) -> None:
    circuit._check_fits(params)


def fitted(circuit: Circuit, witness: Witness) -> Packed:
    return circuit._fit(witness)


@contextmanager
def evaluating(circuit: Circuit, batch: Sequence[Packed]) -> Iterator[None]:
    """Goes around the library's call for these witnesses."""
    with circuit._reading():
        try:
            yield
        except UnsatisfiedError as error:
            add_details(error, circuit._blocks, batch)
            raise


def owner_of(circuit: Circuit) -> CircuitOwner:
    """The first call checks every term."""
    return circuit._owner()


def write_source(source: Source, path: AnyPath) -> None:
    """Writes the compact file block by block."""
    with writing(path) as file:
        writer = compact.Writer(file)
        writer.finish(assemble(source, writer))


def _foreign_source(reader: Reader) -> Source:
    if reader.begins_with(circom.R1CS_MAGIC):
        return circom.read_r1cs(reader)
    if reader.begins_with(pce.MAGIC):
        return pce.read_pce(reader)
    if reader.begins_with(circom.WTNS_MAGIC):
        raise CircuitError("it is a witness, not a circuit")
    raise CircuitError("it is not a circuit: neither circom's .r1cs, cuzk's PCE nor a compact file")
