# `make fuzz` runs the targets one after another, and stops at the first fault. Include
# tests/native/sanitizers.mk first.

FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?= $(basename $(notdir $(wildcard tests/fuzz/targets/*.py)))

# Only clang counts edges for libFuzzer. The runtime that atheris brings lacks two of UBSan's checks.
SANITIZE_fuzz := $(SANITIZE_asan) -fsanitize=fuzzer-no-link -fno-sanitize=function,vptr \
  -Wno-unused-private-field
$(BUILD)/fuzz/%: private CXX := clang++
$(eval $(call instrumented_build,fuzz))

.PHONY: fuzz
fuzz: $(BUILD)/fuzz/libemulated.so $(BUILD)/fuzz/pysupraseal venv
	$(BIN)/python -m pip install --quiet atheris
	runtime=$$($(BIN)/python -c 'import atheris; print(atheris.path())')/asan_with_fuzzer.so; \
	for target in $(FUZZ_TARGETS); do \
	  LD_PRELOAD="$$runtime libstdc++.so.6" ASAN_OPTIONS=detect_leaks=0:quarantine_size_mb=32:allocator_may_return_null=1 \
	  PYTHONPATH=$(BUILD)/fuzz:tests CUZK_GPU_THREADS=1 \
	  PYSUPRASEAL_LIBRARY=$(BUILD)/fuzz/libemulated.so $(BIN)/python -P -W ignore -m fuzz.run \
	    $$target $(FUZZ_SECONDS) $(BUILD)/fuzz/runs $(FUZZ_FLAGS) || exit; \
	done
