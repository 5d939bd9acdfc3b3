# Builds the published supraseal-c2 as a shared object, to be timed beside ours.

PEER_SYMBOLS := create_SRS clone_SRS evict_SRS drop_SRS generate_groth16_proofs_c
PEER_ARCHIVE := $(BUILD)/peer/release/libpeer.a
# The crate has its own list of GPUs. Ours are added, so that it runs native code on them too.
PEER_NVCC_FLAGS = -L$(dir $(CUDART)) \
  $(foreach arch,$(filter-out 75 80 120,$(ARCHS)),-gencode=arch=compute_$(arch),code=sm_$(arch))

# From rust/, whose Cargo configuration turns on the supraseal path of Filecoin's crates.
PEER_CARGO = cd rust && PATH="$(TOOLKIT)/bin:$$PATH" NVCC_APPEND_FLAGS="$(PEER_NVCC_FLAGS)" \
  LIBRARY_PATH=$(dir $(CUDART)) cargo build --release --locked --manifest-path peer/Cargo.toml \
  --target-dir $(abspath $(BUILD))/peer

.PHONY: peer peer-seal
peer: $(BUILD)/libcudart_static.a
	$(PEER_CARGO)
	$(CXX) $(LINK_FLAGS) $(PEER_SYMBOLS:%=-Wl,--require-defined=%) -Wl,-Bsymbolic \
	  $(PEER_ARCHIVE) $(LINK_LIBS) -o $(BUILD)/libsupraseal_c2.so

peer-seal:
	$(PEER_CARGO) --features seal
	strip -o $(BUILD)/peer-seal $(BUILD)/peer/release/peer-seal
