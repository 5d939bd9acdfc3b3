# The types of groth16_cuda.h, and a table of the functions that the package calls.

from libc.stdint cimport uint8_t, uint32_t, uint64_t


cdef extern from "groth16_cuda.h":
    ctypedef bint c_bool "bool"

    enum:
        G16_ABI_VERSION

    enum:
        G16_ERROR_ARGUMENT
        G16_ERROR_PARAMS
        G16_ERROR_ASSIGNMENT
        G16_ERROR_NO_DEVICE
        G16_ERROR_MEMORY
        G16_ERROR_DEVICE
        G16_ERROR_CIRCUIT
        G16_ERROR_UNSATISFIED
        G16_ERROR_PREPARED_KEY

    enum:
        G16_BACKEND_CUDA
        G16_BACKEND_CPU

    enum:
        G16_ADDITIONS_XYZZ

    ctypedef struct g16_scalar:
        pass

    ctypedef struct g16_proof:
        pass

    ctypedef struct g16_error:
        int code
        char *message

    ctypedef struct g16_srs:
        void *handle

    ctypedef struct g16_density:
        const uint64_t *words
        size_t bit_length
        size_t set_bits

    ctypedef struct g16_assignment:
        g16_density a_aux, b_input, b_aux
        const g16_scalar *a
        const g16_scalar *b
        const g16_scalar *c
        size_t constraint_count
        const g16_scalar *inputs
        size_t input_count
        const g16_scalar *aux
        size_t aux_count

    ctypedef struct g16_witness:
        const g16_scalar *inputs
        size_t input_count, aux_count
        const uint64_t *ones
        const uint64_t *others
        const g16_scalar *other_values
        size_t other_count

    ctypedef struct g16_start_options:
        void *mutex
        int gpu
        c_bool urgent
        c_bool (*cancelled)(void *) noexcept nogil
        void *context

    ctypedef struct g16_device_info:
        char[256] name
        uint64_t memory_bytes
        uint32_t processors
        uint32_t compute_capability
        uint8_t[16] uuid

    ctypedef struct g16_params_info:
        uint64_t inputs, h, l, a, b, file_bytes, trailing_bytes

    ctypedef struct g16_check_options:
        int backend
        int gpu
        c_bool subgroups
        c_bool (*observe)(void *, const void *, size_t) noexcept nogil
        void *context

    ctypedef struct g16_srs_options:
        int backend
        int gpu
        uint64_t memory_limit
        double idle_seconds
        void *circuit
        const char *prepared_path
        uint64_t host_limit

    ctypedef struct g16_load_progress:
        uint64_t loaded_bytes
        uint64_t total_bytes
        bint done

    ctypedef struct g16_timings:
        double wait, upload, evaluate, ntt, h_msm, witness_msm, finish, kernels_ended
        int device, additions

    ctypedef struct g16_plan_options:
        int backend
        int gpu
        uint64_t memory_limit
        void *circuit
        uint64_t other_count
        c_bool opened_for_circuit, prepared

    ctypedef struct g16_plan:
        uint64_t device_bytes, host_key_bytes, host_work_bytes, shared_upload_bytes
        c_bool shares_work


cdef struct Functions:
    uint32_t (*abi_version)() noexcept nogil
    g16_error (*default_backend)(int *) noexcept nogil
    g16_error (*device_count)(int, int *) noexcept nogil
    g16_error (*describe_device)(int, int, g16_device_info *) noexcept nogil
    g16_error (*read_params_info)(const char *, g16_params_info *) noexcept nogil
    g16_error (*check_params)(const char *, const g16_check_options *) noexcept nogil
    g16_error (*plan_job)(
        const g16_params_info *, const g16_plan_options *, g16_plan *
    ) noexcept nogil
    g16_error (*open_srs)(g16_srs *, const char *, const g16_srs_options *) noexcept nogil
    g16_error (*wait_for_load)(const g16_srs *, double, g16_load_progress *) noexcept nogil
    g16_srs (*clone_srs)(const g16_srs *) noexcept nogil
    void (*drop_srs)(g16_srs *) noexcept nogil
    void *(*create_mutex)() noexcept nogil
    void (*destroy_mutex)(void *) noexcept nogil
    g16_error (*start)(
        const g16_assignment *, size_t, const g16_scalar *, const g16_scalar *, const g16_srs *,
        const g16_start_options *, void **
    ) noexcept nogil
    g16_error (*start_witnesses)(
        void *, const g16_witness *, size_t, const g16_scalar *, const g16_scalar *,
        const g16_srs *, const g16_start_options *, void **
    ) noexcept nogil
    g16_error (*finalize)(void *, g16_proof *, g16_timings *) noexcept nogil
    void (*destroy_pending)(void *) noexcept nogil
