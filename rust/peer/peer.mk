# Builds the published supraseal-c2 as a shared object, to be timed beside ours.

PEER_SYMBOLS := create_SRS clone_SRS evict_SRS drop_SRS generate_groth16_proofs_c
PEER_ARCHIVE := $(BUILD)/peer/release/libpeer.a
# The crate has its own list of GPUs. Ours are added, so that it runs native code on them too.
PEER_NVCC_FLAGS = -L$(dir $(CUDART)) \
  $(foreach arch,$(filter-out 75 80 120,$(ARCHS)),-gencode=arch=compute_$(arch),code=sm_$(arch))

.PHONY: peer
peer: $(BUILD)/libcudart_static.a
	PATH="$(TOOLKIT)/bin:$$PATH" NVCC_APPEND_FLAGS="$(PEER_NVCC_FLAGS)" \
	  cargo build --release --locked --manifest-path rust/peer/Cargo.toml --target-dir $(BUILD)/peer
	$(CXX) $(LINK_FLAGS) $(PEER_SYMBOLS:%=-Wl,--require-defined=%) -Wl,-Bsymbolic \
	  $(PEER_ARCHIVE) $(LINK_LIBS) -o $(BUILD)/libsupraseal_c2.so
