/* Proves knowledge of two factors of 15, over throw-away parameters.
 *
 *   cc prove.c $(pkg-config --cflags --libs groth16_cuda) -o prove
 *   ./prove factors.params factors.proof
 *
 * It writes both files. The proof is a g16_proof, and its one public input is 15.
 */
#include <groth16_cuda.h>
#include <stdio.h>
#include <stdlib.h>

/* In Montgomery form: the number times 2^256, modulo the order of the group. */
static const g16_scalar kOne = {
    {0x00000001fffffffe, 0x5884b7fa00034802, 0x998c4fefecbc4ff5, 0x1824b159acc5056f}};
static const g16_scalar kThree = {
    {0x00000005fffffffa, 0x098e27ee0009d806, 0xcca4efcfc634efe0, 0x486e140d064f104e}};
static const g16_scalar kFive = {
    {0x0000000afffffff5, 0x66d9f3df00120c0b, 0xcc83b7a7960bb7c5, 0x04c9cf6d363b9de5}};
static const g16_scalar kFifteen = {
    {0x00000020ffffffdf, 0x348ddb9d00362421, 0x658b26f6c2232750, 0x0e5d6e47a2b2d9b1}};

static void require(bool condition, const char *what) {
  if (condition) return;
  perror(what);
  exit(EXIT_FAILURE);
}

static void check(g16_error error) {
  if (error.code == G16_OK) return;
  fprintf(stderr, "%s\n", error.message ? error.message : "out of memory");
  free(error.message);
  exit(EXIT_FAILURE);
}

/* The columns are 1, n, p and q. Row 0 says p * q = n, and rows 1 and 2 are bellperson's rows for
 * the two inputs. Every coefficient is 1. The circuit borrows the static arrays. */
static void *make_circuit(void) {
  static const uint32_t a_ends[] = {1, 2, 3}, a_columns[] = {2, 0, 1};
  static const uint32_t ends[] = {1, 1, 1}, b_columns[] = {3}, c_columns[] = {1};
  static const uint16_t ids[] = {0, 0, 0};
  static const uint64_t only_p = 1, only_q = 2, none = 0;
  static const g16_row_block block = {
      .row_count = 3,
      .a = {a_ends, a_columns, ids, 3},
      .b = {ends, b_columns, ids, 1},
      .c = {ends, c_columns, ids, 1},
      .coefficients = &kOne,
      .coefficient_count = 1,
  };
  const g16_constraints constraints = {
      .blocks = &block,
      .block_count = 1,
      .input_count = 2,
      .aux_count = 2,
      .a_aux = {&only_p, 2, 1},
      .b_input = {&none, 2, 0},
      .b_aux = {&only_q, 2, 1},
  };
  void *circuit;
  check(g16_create_circuit(&constraints, &circuit));
  return circuit;
}

static bool append(void *file, const void *bytes, size_t count) {
  return fwrite(bytes, 1, count, file) == count;
}

static void write_params(void *circuit, const char *path) {
  FILE *file = fopen(path, "wb");
  require(file, path);
  check(g16_setup(circuit, &(g16_setup_options){.write = append, .context = file}));
  require(fclose(file) == 0, path);
}

static g16_proof prove(void *circuit, const g16_srs *srs) {
  const g16_scalar inputs[] = {kOne, kFifteen}, factors[] = {kThree, kFive};
  const uint64_t neither = 0, both = 3;
  const g16_witness witness = {
      .inputs = inputs,
      .input_count = 2,
      .aux_count = 2,
      .ones = &neither,
      .others = &both,
      .other_values = factors,
      .other_count = 2,
  };
  void *pending;
  g16_proof proof;
  /* With r and s null, the library draws the blinding itself. */
  check(g16_start_witnesses(circuit, &witness, 1, NULL, NULL, srs, NULL, &pending));
  check(finalize_groth16_proof_c(pending, &proof));
  return proof;
}

int main(int count, char **arguments) {
  if (count != 3) {
    fputs("usage: prove PARAMS_TO_WRITE PROOF_TO_WRITE\n", stderr);
    return EXIT_FAILURE;
  }
  const char *params_path = arguments[1], *proof_path = arguments[2];

  void *circuit = make_circuit();
  write_params(circuit, params_path);
  g16_srs srs;
  check(create_SRS(&srs, params_path, false));
  const g16_proof proof = prove(circuit, &srs);
  drop_SRS(&srs);
  g16_destroy_circuit(circuit);

  FILE *file = fopen(proof_path, "wb");
  require(file && append(file, &proof, sizeof proof) && fclose(file) == 0, proof_path);
  return EXIT_SUCCESS;
}
