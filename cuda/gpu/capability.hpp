// Which cards this build can run on. 90 stands for compute capability 9.0.
#pragma once

namespace g16::gpu {

// The least that the kernels were compiled for. No card below it can run them.
int least_capability();

// Neither creates a context. The second throws G16_ERROR_NO_DEVICE, with advice.
bool is_too_old(int index);
void require_new_enough(int index);

}  // namespace g16::gpu
