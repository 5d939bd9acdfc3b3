/* libgroth16_cuda: a Groth16 prover over BLS12-381.
 *
 * Functions without a prefix are those of supraseal-c2, as Curio's fork has them. Ours begin with
 * g16_. Every function may be called from any thread. None aborts, and none prints unless
 * PYSUPRASEAL_PROFILE is set. docs/library.md lists the environment variables.
 */
#ifndef GROTH16_CUDA_H
#define GROTH16_CUDA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Grows when something is added. Nothing is ever removed or changed. */
#define G16_ABI_VERSION 2

/* ---- Values ---- */

/* An element of Fr: low limb first, Montgomery form with R = 2^256, below the modulus. */
typedef struct {
  uint64_t limbs[4];
} g16_scalar;

/* An element of Fp: low limb first, Montgomery form with R = 2^384, below the modulus. */
typedef struct {
  uint64_t limbs[6];
} g16_fp;

/* Three affine points, 384 bytes. Infinity is all zeros. */
typedef struct {
  g16_fp a[2]; /* x, y */
  g16_fp b[4]; /* x.c0, x.c1, y.c0, y.c1 */
  g16_fp c[2]; /* x, y */
} g16_proof;

enum {
  G16_OK = 0,
  G16_ERROR_ARGUMENT = 1,   /* a null pointer, a stale handle or a bad setting */
  G16_ERROR_PARAMS = 2,     /* the parameter file is missing, damaged or has changed */
  G16_ERROR_ASSIGNMENT = 3, /* it does not fit the parameters, or a scalar is out of range */
  G16_ERROR_NO_DEVICE = 4,  /* no driver, no GPU, no such GPU, or no code for this GPU */
  G16_ERROR_MEMORY = 5,     /* too little GPU or host memory */
  G16_ERROR_DEVICE = 6,     /* the GPU failed, or returned a point that is off the curve */
  G16_ERROR_INTERNAL = 7,
  G16_ERROR_CANCELLED = 8,    /* the caller's callback asked for it */
  G16_ERROR_CIRCUIT = 9,      /* the constraints are malformed, or do not fit the parameters */
  G16_ERROR_UNSATISFIED = 10, /* a witness fails a constraint */
  G16_ERROR_PREPARED_KEY = 11 /* it is stale or damaged: open the parameters without it */
};

/* Returned by value. The message is null or comes from malloc; the caller frees it. */
typedef struct {
  int code;
  char *message;
} g16_error;

/* One reference to a loaded parameter file. A null one may be cloned, evicted and dropped. */
typedef struct {
  void *handle;
} g16_srs;

/* Which variables a query uses. Bit i is bit i % 64 of word i / 64; later bits are ignored. */
typedef struct {
  const uint64_t *words;
  size_t bit_length;
  size_t set_bits;
} g16_density;

/* One synthesized circuit. A pointer may be null where its count is zero. */
typedef struct {
  g16_density a_aux, b_input, b_aux;
  const g16_scalar *a, *b, *c; /* one value for each constraint */
  size_t constraint_count;
  const g16_scalar *inputs; /* the constant one comes first */
  size_t input_count;
  const g16_scalar *aux;
  size_t aux_count;
} g16_assignment;

/* ---- Parameters ---- */

/* Opens a .params file on the back end that PYSUPRASEAL_BACKEND names, by default the GPU.
 * Returns once the file's layout and verifying key are checked. The other points load in the
 * background, and a fault among them fails the next proof. With `cache`, the same unchanged file
 * gives the same parameters again until evict_SRS. Its proofs wait for a GPU that other programs
 * fill, by default up to 300 s. */
g16_error create_SRS(g16_srs *out, const char *path, bool cache);

/* Returns one more reference, to be dropped in its turn. */
g16_srs clone_SRS(const g16_srs *srs);

/* Removes the parameters from the cache of create_SRS. References stay good. */
void evict_SRS(const g16_srs *srs);

/* Gives up one reference and sets it to null. The last one frees the memory. */
void drop_SRS(g16_srs *srs);

/* ---- Proving ---- */

/* Makes a mutex that proofs hold while their kernels run. Null if memory ran out. Proofs are
 * right with any mutex or none: the library also guards each device itself. A proof that is much
 * smaller than the one that holds the mutex does not wait for it, but runs between its kernels. */
void *create_gpu_mutex(void);

/* Frees a mutex. Calls that are using it finish normally. */
void destroy_gpu_mutex(void *mutex);

/* Proves `count` assignments, blinding number i with r[i] and s[i]. `mutex` may be null. `gpu` is
 * an index, or -1 to spread the batch over the visible GPUs. On error `proofs` is not written. */
g16_error generate_groth16_proofs_c(const g16_assignment *assignments, size_t count,
                                    const g16_scalar *r, const g16_scalar *s, g16_proof *proofs,
                                    const g16_srs *srs, void *mutex, int gpu);

/* The device's part of generate_groth16_proofs_c. When it returns, the mutex is free, and a, b, c,
 * r, s and the array of assignments may be freed. Keep inputs, aux and the bitmaps until the
 * handle is consumed. On error `*pending` is null. */
g16_error generate_groth16_proofs_start_c(const g16_assignment *assignments, size_t count,
                                          const g16_scalar *r, const g16_scalar *s,
                                          const g16_srs *srs, void *mutex, int gpu, void **pending);

/* The host's part: writes one proof for each assignment. Consumes the handle, even on error, which
 * wipes the library's copies of r and s.
 * Handles may be consumed in any order, and after their SRS was dropped. */
g16_error finalize_groth16_proof_c(void *pending, g16_proof *proofs);

/* Consumes a handle without making its proofs. Does nothing if it is already consumed. */
void destroy_pending_proof(void *pending);

/* ---- Additions ---- */

/* The G16_ABI_VERSION that the library was built with. */
uint32_t g16_abi_version(void);

enum {
  G16_BACKEND_DEFAULT = 0, /* what PYSUPRASEAL_BACKEND names; CUDA if it is unset */
  G16_BACKEND_CUDA = 1,
  G16_BACKEND_CPU = 2
};

/* Tells what G16_BACKEND_DEFAULT stands for now. */
g16_error g16_default_backend(int *backend);

/* Counts a back end's devices; the CPU has one. Where there is none, the error says why. */
g16_error g16_device_count(int backend, int *count);

typedef struct {
  char name[256];
  uint64_t memory_bytes;
  uint32_t processors;         /* multiprocessors of a GPU, threads of the CPU back end */
  uint32_t compute_capability; /* 90 for 9.0; 0 for the CPU */
  uint8_t uuid[16];            /* zeros for the CPU */
  uint64_t reserved[8];
} g16_device_info;

/* Describes one device without creating a context on it. */
g16_error g16_describe_device(int backend, int index, g16_device_info *info);

/* How many points each section of a .params file has. */
typedef struct {
  uint64_t inputs;
  uint64_t h; /* the domain's size less one */
  uint64_t l; /* the number of aux values */
  uint64_t a;
  uint64_t b; /* in G1, and as many in G2 */
  uint64_t file_bytes;
  uint64_t trailing_bytes; /* after the last point; ceremonies put a transcript there */
  uint64_t reserved[8];
} g16_params_info;

/* Checks a file's layout and verifying key, and reads its sizes. Needs no device. */
g16_error g16_read_params_info(const char *path, g16_params_info *info);

typedef struct {
  int backend;
  int gpu;        /* an index; -1 is the first */
  bool subgroups; /* also check that each point is in its subgroup, which is far more work */
  /* May be null. Is given the whole file in order, on the caller's thread, so that it can hash the
   * bytes that were checked. False cancels the call. */
  bool (*observe)(void *context, const void *bytes, size_t count);
  void *context;
  uint64_t reserved[8]; /* must be zero */
} g16_check_options;

/* Checks that every point of a file is on its curve, in little memory. The error names the first
 * that fails. Null options are all zeros. */
g16_error g16_check_params(const char *path, const g16_check_options *options);

/* create_SRS uses zeros, and -1 for gpu. */
typedef struct {
  int backend;
  int gpu;               /* the device that the background load goes to; -1 is the first */
  uint64_t memory_limit; /* bytes on each device; 0 takes PYSUPRASEAL_VRAM_LIMIT */
  /* Device memory is given back after this long without a proof. 0 takes
   * PYSUPRASEAL_IDLE_SECONDS, or 5 if that is unset; infinity keeps it. With 0, bases stay 120
   * times as long until their first proof. */
  double idle_seconds;
  /* Since version 2. With a circuit, the load reads only what its witnesses need when the library
   * draws r and s. Other bases load at their first use. */
  void *circuit;
  const char *prepared_path; /* may be null; a file from g16_prepare_key, for that circuit */
  /* The most host memory for pinned copies of the bases and matrices that stream. Bases without one
   * are read from the file for every job. 0 is no limit. */
  uint64_t host_limit;
  uint64_t reserved[5]; /* must be zero */
} g16_srs_options;

/* create_SRS without the cache, and with options, which may be null. Proofs over these parameters
 * run on the back end chosen here, and wait for a full GPU only if PYSUPRASEAL_WAIT_SECONDS is
 * set. */
g16_error g16_open_srs(g16_srs *out, const char *path, const g16_srs_options *options);

typedef struct {
  uint64_t loaded_bytes;
  uint64_t total_bytes;
  bool done;
} g16_load_progress;

/* Waits up to `seconds` for the background load, and tells how far it is. Returns the load's
 * error if it failed. A load that is done has checked that every point that it read is on its
 * curve. */
g16_error g16_wait_for_load(const g16_srs *srs, double seconds, g16_load_progress *progress);

typedef struct {
  void *mutex; /* may be null */
  int gpu;     /* an index, or -1 for any */
  bool urgent; /* interrupts proofs that are not urgent, which go on afterwards */
  /* May be null. Called on the caller's thread every few milliseconds; true cancels the call. */
  bool (*cancelled)(void *context);
  void *context;
  uint64_t reserved[8]; /* must be zero */
} g16_start_options;

/* generate_groth16_proofs_start_c, with more options. Null options are all zeros. If r or s is
 * null, the library draws those scalars from the operating system, and nobody else sees them. */
g16_error g16_start(const g16_assignment *assignments, size_t count, const g16_scalar *r,
                    const g16_scalar *s, const g16_srs *srs, const g16_start_options *options,
                    void **pending);

/* How an MSM adds its points. Each GPU is timed both ways when it first loads a large key, unless
 * PYSUPRASEAL_ADDITIONS says which. Since version 2. */
enum { G16_ADDITIONS_OPEN = 0, G16_ADDITIONS_AFFINE = 1, G16_ADDITIONS_XYZZ = 2 };

/* Where one proof's time went, in seconds. On a GPU, evaluate, ntt and the MSMs come from CUDA
 * events. Uploads overlap kernels, so the figures do not add up to the time of the call. */
typedef struct {
  double wait;          /* for the device, the mutex, bases, and proofs that overtook it */
  double upload;        /* copying to the device */
  double evaluate;      /* a, b and c from a witness, on the device */
  double ntt;           /* computing h */
  double h_msm;         /* the sum over h */
  double witness_msm;   /* the sums L, A and B */
  double finish;        /* the host's part */
  double kernels_ended; /* a moment, in seconds of CLOCK_MONOTONIC */
  int device;           /* the index of the device that made the proof */
  int additions;        /* affine or XYZZ; since version 2 */
  uint64_t reserved[8];
} g16_timings;

/* finalize_groth16_proof_c that also writes one g16_timings for each proof, unless that is null. */
g16_error g16_finalize_timed(void *pending, g16_proof *proofs, g16_timings *timings);

/* ---- Circuits: proving from a witness alone ---- */

/* One matrix over the rows of a block. Row i has the terms from row_ends[i - 1], or from 0, up to
 * row_ends[i]. Column j is input j, or else aux value j - input_count. */
typedef struct {
  const uint32_t *row_ends;
  const uint32_t *columns;
  /* Indices into the block's coefficients: uint16_t if it has at most 65,536, else uint32_t. */
  const void *coefficient_ids;
  size_t term_count;
} g16_matrix;

/* Consecutive constraints. A small card holds a few blocks at a time, so keep each below 64 MiB. */
typedef struct {
  size_t row_count;
  g16_matrix a, b, c;
  const g16_scalar *coefficients;
  size_t coefficient_count;
} g16_row_block;

/* A whole circuit, with bellperson's rows for the inputs at its end. A density's bit is set exactly
 * if the variable has a term in that matrix whose coefficient is not zero. */
typedef struct {
  const g16_row_block *blocks;
  size_t block_count;
  size_t input_count, aux_count;
  g16_density a_aux, b_input, b_aux;
} g16_constraints;

/* Checks the constraints and makes a handle for them. It borrows the arrays that the blocks and
 * densities point to, which must not change until it is destroyed. On error `*circuit` is null. */
g16_error g16_create_circuit(const g16_constraints *constraints, void **circuit);

/* Frees a handle. No call may be using it. */
void g16_destroy_circuit(void *circuit);

/* A packed witness. Bit i of `ones` says that aux value i is 1, and bit i of `others` that it is
 * the next of `other_values`, which may hold any scalar. With neither it is 0, and both is an
 * error. Bits past aux_count are ignored. */
typedef struct {
  const g16_scalar *inputs; /* the constant one comes first */
  size_t input_count;
  size_t aux_count;
  const uint64_t *ones, *others;
  const g16_scalar *other_values;
  size_t other_count;
} g16_witness;

/* g16_start for witnesses of a circuit, which may be freed when it returns. One that does not
 * satisfy the circuit gives G16_ERROR_UNSATISFIED, naming the first constraint that fails,
 * counted from 0. Null options are all zeros. */
g16_error g16_start_witnesses(void *circuit, const g16_witness *witnesses, size_t count,
                              const g16_scalar *r, const g16_scalar *s, const g16_srs *srs,
                              const g16_start_options *options, void **pending);

typedef struct {
  int backend;
  int gpu; /* an index; -1 is the first */
  /* Is given the .params file in order, on the caller's thread. False cancels the call. */
  bool (*write)(void *context, const void *bytes, size_t count);
  void *context;
  uint64_t reserved[8]; /* must be zero */
} g16_setup_options;

/* Makes parameters for tests and development. It is no ceremony: this process draws the secrets
 * from the operating system, and wipes them afterwards. A variable that is in no constraint, or
 * whose terms cancel, gives G16_ERROR_CIRCUIT. On error, discard what was written. */
g16_error g16_setup(void *circuit, const g16_setup_options *options);

/* ---- Prepared keys: since version 2 ---- */

typedef struct {
  int backend;
  int gpu;               /* an index; -1 is the first */
  uint64_t memory_limit; /* as in g16_srs_options */
  /* Both are called on the caller's thread, and false cancels the call. The first is given the file
   * in order. The second may be null; its units are of work. */
  bool (*write)(void *context, const void *bytes, size_t count);
  bool (*progress)(void *context, uint64_t done, uint64_t total);
  void *context;
  uint64_t reserved[8]; /* must be zero */
} g16_prepare_options;

/* Makes a prepared key from a .params file and its circuit, and checks it against them. With it,
 * that circuit's witnesses give the same proofs for less work. The file has 96 bytes for each
 * constraint and variable. The call takes 128 bytes of host memory for each point of the domain and
 * 100 for each variable. On error, discard what was written. */
g16_error g16_prepare_key(const char *path, void *circuit, const g16_prepare_options *options);

/* ---- Plans: since version 2 ---- */

typedef struct {
  int backend;
  int gpu;                 /* an index; -1 is the first */
  uint64_t free_bytes;     /* on the device; 0 supposes that no other program uses it */
  uint64_t memory_limit;   /* as in g16_srs_options */
  void *circuit;           /* null for a job of assignments */
  uint64_t other_count;    /* the most that one of the circuit's witnesses has */
  bool opened_for_circuit; /* g16_srs_options has the circuit, and the library draws r and s */
  bool prepared;           /* it has a prepared key too */
  uint64_t reserved[8];    /* must be zero */
} g16_plan_options;

/* The host's bytes are the library's own: not the caller's arrays, nor the CUDA runtime's memory,
 * nor up to 60 MiB of staging for each GPU. */
typedef struct {
  uint64_t device_bytes;
  uint64_t host_key_bytes;  /* copies of what streams, which all devices share */
  uint64_t host_work_bytes; /* for each device; on the CPU back end, device_bytes are here too */
  uint64_t upload_bytes;    /* about what one proof on its own copies to the device */
  uint64_t shared_upload_bytes; /* of those, what the proofs of one call send only once */
  bool evaluates_on_host;       /* because the device has no room to evaluate the circuit */
  bool shares_work;             /* proofs are faster in one call than apart */
  uint64_t reserved[8];
} g16_plan;

/* Tells what a job over parameters of these sizes will take, however many proofs it has. It
 * allocates nothing and creates no context. G16_ERROR_MEMORY says how much more the device needs.
 * Null options are all zeros. */
g16_error g16_plan_job(const g16_params_info *params, const g16_plan_options *options,
                       g16_plan *plan);

#ifdef __cplusplus
}
#endif

#endif
