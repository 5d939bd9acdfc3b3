# Builds libgroth16_cuda.so and .a. Needs BUILD, PYTHON and CUDA_ARCHS.

# A CUDA_HOME without a compiler, as runtime-only installs set it, is passed over.
TOOLKIT = $(eval TOOLKIT := $(or $(if $(wildcard $(CUDA_HOME)/bin/nvcc),$(CUDA_HOME)), \
  $(shell $(PYTHON) cuda/toolkit.py $(BUILD)/toolkit),$(error no CUDA toolkit)))$(TOOLKIT)
NVCC = $(TOOLKIT)/bin/nvcc
CUDART = $(firstword $(wildcard $(addsuffix /libcudart_static.a, \
  $(TOOLKIT)/lib64 $(TOOLKIT)/lib $(TOOLKIT)/lib/*-linux-gnu /usr/lib/*-linux-gnu)))

# 8.6 and 8.9 run the code of 8.0. Blackwell needs nvcc 12.8, so a release holds those of its
# targets that this nvcc knows.
RELEASE_ARCHS = $(filter 75 80 90 100 120,$(subst sm_,,$(shell $(NVCC) --list-gpu-code)))
LOCAL_ARCHS = $(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null \
  | grep -E '^[0-9]+\.[0-9]$$' | sort -nu | awk '$$1 >= 7.5 { sub(/\./, ""); print; next } \
  { print "warning: skipping a GPU of compute capability " $$1 ": the least that is supported is 7.5" | "cat >&2" }')
ARCHS = $(eval ARCHS := $(strip $(if $(filter release,$(CUDA_ARCHS)),$(RELEASE_ARCHS), \
  $(or $(CUDA_ARCHS),$(LOCAL_ARCHS),75))))$(ARCHS)
GENCODE = $(foreach arch,$(ARCHS),-gencode=arch=compute_$(arch),code=sm_$(arch)) \
  -gencode=arch=compute_$(lastword $(ARCHS)),code=compute_$(lastword $(ARCHS))

WARNINGS := -Wall -Wextra $(if $(WERROR),-Werror)
INCLUDES := -Icuda -Iinclude
# Vectorised limb copies stall on the scalar stores before them.
HOST_FLAGS := -std=c++17 -O2 -fPIC -pthread -fno-strict-aliasing -fno-tree-vectorize \
  -fno-semantic-interposition $(if $(filter x86_64,$(shell uname -m)),-mpopcnt -msse4.1) \
  $(WARNINGS) $(INCLUDES) $(CXXFLAGS)
COMPILE = $(CXX) $(HOST_FLAGS) -MMD -MP \
  $(addprefix -isystem ,$(filter-out /usr/include,$(wildcard $(TOOLKIT)/include $(TOOLKIT)/targets/*/include)))
NVCC_FLAGS = -std=c++17 -O3 -ccbin $(CXX) -Xcompiler -fPIC,-fno-strict-aliasing,-Wall,-Wextra \
  -Xfatbin -compress-all $(if $(WERROR),-Werror all-warnings -Xcompiler -Werror) $(INCLUDES) $(GENCODE)
# The library's threads outlive any dlclose.
LINK_FLAGS := -shared -pthread -Wl,-z,defs,-z,nodelete $(LDFLAGS)
LINK_LIBS = $(BUILD)/libcudart_static.a -ldl -lrt

HOST_SOURCES := $(wildcard cuda/*/*.cpp)
OBJECTS := $(patsubst %,$(BUILD)/objects/%.o,$(wildcard cuda/gpu/*.cu) $(HOST_SOURCES))

# The ABI only grows, so this number stays. Only the copy to install has the soname: the other
# must serve as a single file, since a wheel holds no links.
SONAME := libgroth16_cuda.so.1
SHARED_OBJECTS := $(BUILD)/libgroth16_cuda.so $(BUILD)/$(SONAME)

.PHONY: lib always
lib: $(SHARED_OBJECTS) $(BUILD)/libgroth16_cuda.a

$(SHARED_OBJECTS): $(OBJECTS) $(BUILD)/libcudart_static.a cuda/api/exports.map
	$(CXX) $(LINK_FLAGS) $(if $(filter $(SONAME),$(@F)),-Xlinker -soname=$(SONAME)) \
	  -Wl,--version-script=cuda/api/exports.map $(OBJECTS) $(LINK_LIBS) -o $@.new
	@mv $@.new $@

$(BUILD)/libgroth16_cuda.a: $(OBJECTS) $(BUILD)/libcudart_static.a
	@rm -f $@.new
	$(AR) qcs $@.new $(OBJECTS)
	@mv $@.new $@

$(BUILD)/libcudart_static.a: $(BUILD)/objects/toolkit.txt
	install -m 644 $(CUDART) $@

# Each is rewritten only when its text changes, which then rebuilds what depends on it.
record = @mkdir -p $(@D); echo '$(1)' | cmp -s - $@ || echo '$(1)' > $@
$(BUILD)/objects/toolkit.txt: always
	$(call record,$(shell $(NVCC) --version | tail -n 1))
$(BUILD)/objects/archs.txt: always
	$(call record,$(ARCHS))

# They scan a billion indices, and have no limb arithmetic.
$(patsubst %,$(BUILD)/objects/cuda/circuit/%.cpp.o,row_block stretch): HOST_FLAGS += -ftree-vectorize

$(BUILD)/objects/%.cpp.o: %.cpp $(BUILD)/objects/toolkit.txt
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

$(BUILD)/objects/%.cu.o: %.cu $(BUILD)/objects/toolkit.txt $(BUILD)/objects/archs.txt
	@mkdir -p $(@D)
	$(NVCC) $(NVCC_FLAGS) -MMD -MP -c $< -o $@

-include $(OBJECTS:.o=.d)
