"""The C ABI through ctypes alone, so that tests can call it as no wrapper would."""

import ctypes
import math
from contextlib import contextmanager
from ctypes import POINTER, byref, c_bool, c_char_p, c_double, c_int, c_size_t, c_uint64, c_void_p

from pysupraseal import Proof, to_scalars

ARGUMENT, PARAMS, ASSIGNMENT, NO_DEVICE, MEMORY, DEVICE, INTERNAL, CANCELLED = range(1, 9)
CUDA, CPU = 1, 2
PROOF_BYTES = 384
R, S = 2**200 + 3, 2**254 + 5


class Status(ctypes.Structure):
    _fields_ = (("code", c_int), ("message", c_void_p))


class Density(ctypes.Structure):
    _fields_ = (("words", c_void_p), ("bit_length", c_size_t), ("set_bits", c_size_t))


class Assignment(ctypes.Structure):
    _fields_ = (
        *((name, Density) for name in ("a_aux", "b_input", "b_aux")),
        *((name, c_void_p) for name in "abc"),
        ("constraint_count", c_size_t),
        ("inputs", c_void_p),
        ("input_count", c_size_t),
        ("aux", c_void_p),
        ("aux_count", c_size_t),
    )


class Options(ctypes.Structure):
    _fields_ = (
        ("backend", c_int),
        ("gpu", c_int),
        ("memory_limit", c_uint64),
        ("idle_seconds", c_double),
        ("circuit", c_void_p),
        ("prepared_path", c_char_p),
        ("host_limit", c_uint64),
        ("reserved", c_uint64 * 5),
    )


CANCELLER = ctypes.CFUNCTYPE(c_bool, c_void_p)


class StartOptions(ctypes.Structure):
    _fields_ = (
        ("mutex", c_void_p),
        ("gpu", c_int),
        ("urgent", c_bool),
        ("cancelled", CANCELLER),
        ("context", c_void_p),
        ("reserved", c_uint64 * 8),
    )


class RefusedError(Exception):
    def __init__(self, code, message):
        super().__init__(f"[{code}] {message}")
        self.code = code


def check(status):
    if status.code:
        message = ctypes.string_at(status.message).decode()
        ctypes.CDLL(None).free(c_void_p(status.message))
        raise RefusedError(status.code, message)


def pack(witnesses):
    def one(witness):
        circuit, inputs, aux = witness.circuit, len(witness.inputs), len(witness.aux)
        densities = (circuit.a_aux, aux), (circuit.b_input, inputs), (circuit.b_aux, aux)
        return Assignment(
            *(Density(bits.words.ctypes.data, length, bits.set_bits) for bits, length in densities),
            *(rows.ctypes.data for rows in (witness.a, witness.b, witness.c)),
            len(witness.a),
            *(witness.inputs.ctypes.data, inputs, witness.aux.ctypes.data, aux),
        )

    return (Assignment * len(witnesses))(*map(one, witnesses))


def expected(*witnesses):
    return [witness.proof(R, S) for witness in witnesses]


def _blinding(count):
    return to_scalars([R] * count).tobytes(), to_scalars([S] * count).tobytes()


class Library:
    """Functions that return a g16_error raise RefusedError."""

    def __init__(self, path):
        self.c = ctypes.CDLL(str(path))
        batch, srs = (c_void_p, c_size_t, c_void_p, c_void_p), POINTER(c_void_p)
        for name, (result, *arguments) in {
            "create_SRS": (Status, srs, c_char_p, c_bool),
            "g16_open_srs": (Status, srs, c_char_p, POINTER(Options)),
            "g16_wait_for_load": (Status, srs, c_double, c_void_p),
            "g16_read_params_info": (Status, c_char_p, c_void_p),
            "clone_SRS": (c_void_p, srs),
            "evict_SRS": (None, srs),
            "drop_SRS": (None, srs),
            "create_gpu_mutex": (c_void_p,),
            "destroy_gpu_mutex": (None, c_void_p),
            "generate_groth16_proofs_c": (Status, *batch, c_void_p, srs, c_void_p, c_int),
            "generate_groth16_proofs_start_c": (Status, *batch, srs, c_void_p, c_int, srs),
            "g16_start": (Status, *batch, srs, POINTER(StartOptions), srs),
            "finalize_groth16_proof_c": (Status, c_void_p, c_void_p),
            "g16_finalize_timed": (Status, c_void_p, c_void_p, c_void_p),
            "destroy_pending_proof": (None, c_void_p),
        }.items():
            self.declare(name, result, *arguments)

    def declare(self, name, result, *arguments):
        function = getattr(self.c, name)
        function.restype, function.argtypes = result, arguments
        if result is Status:
            function.errcheck = lambda status, *_: check(status)

    @contextmanager
    def open(self, path, backend, gpu=0, limit=0, idle_seconds=math.inf, **more):
        srs = c_void_p()
        self.c.g16_open_srs(srs, bytes(path), Options(backend, gpu, limit, idle_seconds, **more))
        try:
            yield srs
        finally:
            self.c.drop_SRS(srs)

    @contextmanager
    def create(self, path):
        """As the drop-in crates open a file."""
        srs = c_void_p()
        self.c.create_SRS(srs, bytes(path), False)
        try:
            yield srs
        finally:
            self.c.drop_SRS(srs)

    def wait_for_load(self, srs):
        self.c.g16_wait_for_load(srs, math.inf, ctypes.create_string_buffer(24))

    def start(self, srs, batch, mutex=None, gpu=0, **additions):
        pending, request = c_void_p(), (batch, len(batch), *_blinding(len(batch)), srs)
        if additions:
            self.c.g16_start(*request, StartOptions(mutex, gpu, **additions), byref(pending))
        else:
            self.c.generate_groth16_proofs_start_c(*request, mutex, gpu, byref(pending))
        return pending

    def finish(self, pending, count=1):
        out = ctypes.create_string_buffer(PROOF_BYTES * count)
        self.c.finalize_groth16_proof_c(pending, out)
        starts = range(0, len(out), PROOF_BYTES)
        return [Proof._from_abi(out.raw[at : at + PROOF_BYTES]) for at in starts]

    def prove(self, srs, *witnesses, **options):
        return self.finish(self.start(srs, pack(witnesses), **options), len(witnesses))
