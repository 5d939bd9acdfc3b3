/* Opens the parameters that its argument names and exits while they load, as a C caller may. */
#include <stdio.h>
#include <stdlib.h>

#include "groth16_cuda.h"

_Static_assert(sizeof(g16_proof) == 384, "bellperson's Proof");
_Static_assert(sizeof(g16_assignment) == 17 * sizeof(void *), "supraseal-c2's Assignment");

int main(int count, char **arguments) {
  g16_srs srs;
  const g16_error error = create_SRS(&srs, count > 1 ? arguments[1] : NULL, true);
  if (error.code != G16_OK) puts(error.message);
  free(error.message);
  return error.code;
}
