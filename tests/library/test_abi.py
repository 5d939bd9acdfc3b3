"""The released C ABI, written out. Add to these lists; what is in them may never change."""

import re
import subprocess
from pathlib import Path

from pysupraseal import library_path
from support.programs import output_of

HEADER = Path(__file__).parents[2] / "include/groth16_cuda.h"
DECLARATIONS = re.sub(r"/\*.*?\*/", "", HEADER.read_text(), flags=re.S)

FUNCTIONS = """
g16_error create_SRS(g16_srs *, const char *, bool);
g16_srs clone_SRS(const g16_srs *);
void evict_SRS(const g16_srs *);
void drop_SRS(g16_srs *);
void *create_gpu_mutex(void);
void destroy_gpu_mutex(void *);
g16_error generate_groth16_proofs_c(const g16_assignment *, size_t, const g16_scalar *,
    const g16_scalar *, g16_proof *, const g16_srs *, void *, int);
g16_error generate_groth16_proofs_start_c(const g16_assignment *, size_t, const g16_scalar *,
    const g16_scalar *, const g16_srs *, void *, int, void **);
g16_error finalize_groth16_proof_c(void *, g16_proof *);
void destroy_pending_proof(void *);
uint32_t g16_abi_version(void);
g16_error g16_default_backend(int *);
g16_error g16_device_count(int, int *);
g16_error g16_describe_device(int, int, g16_device_info *);
g16_error g16_read_params_info(const char *, g16_params_info *);
g16_error g16_check_params(const char *, const g16_check_options *);
g16_error g16_open_srs(g16_srs *, const char *, const g16_srs_options *);
g16_error g16_wait_for_load(const g16_srs *, double, g16_load_progress *);
g16_error g16_start(const g16_assignment *, size_t, const g16_scalar *, const g16_scalar *,
    const g16_srs *, const g16_start_options *, void **);
g16_error g16_finalize_timed(void *, g16_proof *, g16_timings *);
g16_error g16_create_circuit(const g16_constraints *, void **);
void g16_destroy_circuit(void *);
g16_error g16_start_witnesses(void *, const g16_witness *, size_t, const g16_scalar *,
    const g16_scalar *, const g16_srs *, const g16_start_options *, void **);
g16_error g16_setup(void *, const g16_setup_options *);
g16_error g16_plan_job(const g16_params_info *, const g16_plan_options *, g16_plan *);
g16_error g16_prepare_key(const char *, void *, const g16_prepare_options *);
"""

# Each structure's size, and its fields' offsets. New fields come out of `reserved`.
STRUCTURES = """
g16_scalar 32: limbs=0
g16_fp 48: limbs=0
g16_proof 384: a=0 b=96 c=288
g16_error 16: code=0 message=8
g16_srs 8: handle=0
g16_density 24: words=0 bit_length=8 set_bits=16
g16_assignment 136: a_aux=0 b_input=24 b_aux=48 a=72 b=80 c=88 constraint_count=96 inputs=104
    input_count=112 aux=120 aux_count=128
g16_device_info 352: name=0 memory_bytes=256 processors=264 compute_capability=268 uuid=272
g16_params_info 120: inputs=0 h=8 l=16 a=24 b=32 file_bytes=40 trailing_bytes=48
g16_check_options 96: backend=0 gpu=4 subgroups=8 observe=16 context=24
g16_srs_options 88: backend=0 gpu=4 memory_limit=8 idle_seconds=16 circuit=24 prepared_path=32
    host_limit=40
g16_load_progress 24: loaded_bytes=0 total_bytes=8 done=16
g16_start_options 96: mutex=0 gpu=8 urgent=12 cancelled=16 context=24
g16_timings 136: wait=0 upload=8 evaluate=16 ntt=24 h_msm=32 witness_msm=40 finish=48
    kernels_ended=56 device=64 additions=68
g16_matrix 32: row_ends=0 columns=8 coefficient_ids=16 term_count=24
g16_row_block 120: row_count=0 a=8 b=40 c=72 coefficients=104 coefficient_count=112
g16_constraints 104: blocks=0 block_count=8 input_count=16 aux_count=24 a_aux=32 b_input=56 b_aux=80
g16_witness 56: inputs=0 input_count=8 aux_count=16 ones=24 others=32 other_values=40 other_count=48
g16_setup_options 88: backend=0 gpu=4 write=8 context=16
g16_prepare_options 104: backend=0 gpu=4 memory_limit=8 write=16 progress=24 context=32
g16_plan_options 112: backend=0 gpu=4 free_bytes=8 memory_limit=16 circuit=24 other_count=32
    opened_for_circuit=40 prepared=41
g16_plan 112: device_bytes=0 host_key_bytes=8 host_work_bytes=16 upload_bytes=24
    shared_upload_bytes=32 evaluates_on_host=40 shares_work=41
"""

CONSTANTS = """
G16_OK=0 G16_ERROR_ARGUMENT=1 G16_ERROR_PARAMS=2 G16_ERROR_ASSIGNMENT=3 G16_ERROR_NO_DEVICE=4
G16_ERROR_MEMORY=5 G16_ERROR_DEVICE=6 G16_ERROR_INTERNAL=7 G16_ERROR_CANCELLED=8
G16_ERROR_CIRCUIT=9 G16_ERROR_UNSATISFIED=10 G16_ERROR_PREPARED_KEY=11
G16_ADDITIONS_OPEN=0 G16_ADDITIONS_AFFINE=1 G16_ADDITIONS_XYZZ=2
G16_BACKEND_DEFAULT=0 G16_BACKEND_CUDA=1 G16_BACKEND_CPU=2
"""


def names(pattern, text):
    return set(re.findall(pattern, text))


def assert_compiles(code):
    flags = "-std=c11", "-pedantic-errors", "-fsyntax-only", "-include", HEADER, "-xc", "-"
    done = subprocess.run(["cc", *flags], input=code, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def assert_true_in_c(claims):
    assert_compiles("".join(f'_Static_assert({claim}, "{claim}");\n' for claim in claims))


def test_exactly_these_symbols_are_exported():
    listing = output_of("nm", "--dynamic", "--defined-only", library_path())
    assert names(r"(\S+)\n", listing) == names(r"(\w+)\(", FUNCTIONS)


def test_the_header_declares_exactly_these_functions():
    assert names(r"(\w+)\(", DECLARATIONS) == names(r"(\w+)\(", FUNCTIONS)
    assert_compiles(FUNCTIONS)  # C refuses a second declaration that differs


def test_structures_keep_their_layout():
    pinned = re.findall(r"(\w+) (\d+):((?:\s+\w+=\d+)+)", STRUCTURES)
    assert {name for name, *_ in pinned} == names(r"\} (\w+);", DECLARATIONS)
    assert_true_in_c(f"sizeof({name}) == {size}" for name, size, _ in pinned)
    assert_true_in_c(
        f"offsetof({name}, {field}) == {offset}"
        for name, _, fields in pinned
        for field, offset in names(r"(\w+)=(\d+)", fields)
    )


def test_constants_keep_their_values():
    assert names(r"(G16_\w+) = (\d+)", DECLARATIONS) == names(r"(\w+)=(\d+)", CONSTANTS)
