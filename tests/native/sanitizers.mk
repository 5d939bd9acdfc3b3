# The host code under ASan with UBSan, and under TSan. Each build has a folder with the same three
# libraries as $(BUILD), around the same CUDA objects, and a view of the package whose Cython
# modules are instrumented too.

SANITIZE_asan := -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
SANITIZE_tsan := -fsanitize=thread

CYTHON_MODULES := $(basename $(notdir $(wildcard pysupraseal/_native/*.pyx)))
PYTHON_HEADERS = $(shell $(BIN)/python -c 'import sysconfig; print(sysconfig.get_path("include"))')
instrumented = $(2:$(BUILD)/objects/%.cpp.o=$(BUILD)/$(1)/objects/%.cpp.o)

.PRECIOUS: $(BUILD)/cython/%.c
$(BUILD)/cython/%.c: pysupraseal/_native/%.pyx $(wildcard pysupraseal/_native/*.pxd) | venv
	@mkdir -p $(@D)
	$(BIN)/cython -3 $< -o $@

define instrumented_build
$(BUILD)/$(1)/%: INSTRUMENT = $$(SANITIZE_$(1)) -O1 -g1

$(BUILD)/$(1)/objects/%.cpp.o: %.cpp $(BUILD)/objects/toolkit.txt
	@mkdir -p $$(@D)
	$$(COMPILE) $$(INSTRUMENT) -c $$< -o $$@

$(BUILD)/$(1)/libgroth16_cuda.so: $(call instrumented,$(1),$(OBJECTS))
$(BUILD)/$(1)/libprobe.so: $(call instrumented,$(1),$(PROBE_OBJECTS))
$(BUILD)/$(1)/libgroth16_cuda.so $(BUILD)/$(1)/libprobe.so: $(BUILD)/libcudart_static.a
	$$(LINK_INSTRUMENTED) $$(LINK_LIBS)

# With the host's limb arithmetic, so that one set of objects serves all three.
$(BUILD)/$(1)/libemulated.so: $(EMULATED_OBJECTS:$(BUILD)/emulated/%=$(BUILD)/$(1)/objects/%)
	$$(LINK_INSTRUMENTED)

$(BUILD)/$(1)/modules/%.abi3.so: $(BUILD)/cython/%.c $(wildcard include/*.h)
	@mkdir -p $$(@D)
	$$(CXX) -x c -shared -fPIC $$(INSTRUMENT) -Iinclude -I$$(PYTHON_HEADERS) $$< -o $$@

$(BUILD)/$(1)/pysupraseal: $(CYTHON_MODULES:%=$(BUILD)/$(1)/modules/%.abi3.so) always
	@rm -rf $$@
	@cp -rs $(abspath pysupraseal) $$@
	@ln -sfrt $$@/_native $$(filter %.so,$$^)

-include $(wildcard $(BUILD)/$(1)/objects/*/*/*.d)
endef

LINK_INSTRUMENTED = $(CXX) $(LINK_FLAGS) $(INSTRUMENT) -Wl,-z,undefs \
  -Wl,--version-script=tests/native/exports.map -o $@ $(filter %.o,$^)

$(foreach name,asan tsan,$(eval $(call instrumented_build,$(name))))

# libstdc++ must be there when a sanitizer starts, or it cannot pass exceptions on.
instrumented_pytest = PYSUPRASEAL_LIBRARY=$(abspath $(BUILD))/$(1)/libgroth16_cuda.so \
  LD_PRELOAD="$(shell $(CXX) -print-file-name=lib$(1).so) libstdc++.so.6" \
  $(BIN)/python -P -m pytest --capture=sys $(PYTEST_FLAGS)
instrumented_libraries = $(patsubst %,$(BUILD)/$(1)/lib%.so,groth16_cuda probe emulated)

library_tests = $(1:%=tests/library/test_%.py)
# Those left out build programs of their own, or search or fill a memory.
LIBRARY_TESTS := $(filter-out \
  $(call library_tests,abi c_callers install old_machines profiler shared_card wiping), \
  $(wildcard $(call library_tests,*)))
ASAN_TESTS := $(LIBRARY_TESTS) tests/test_prover.py tests/circuit tests/fuzz
TSAN_TESTS := $(LIBRARY_TESTS) tests/test_prover.py tests/engine/test_stress.py

.PHONY: test-asan test-tsan test-sanitizers

test-sanitizers: ASAN_TESTS := tests/test_prover.py tests/fuzz \
  $(call library_tests,bad_calls bad_circuits bad_files evaluation params_check witness_proofs) \
  $(addprefix tests/library/test_repeats.py::test_,any_period_in_any_blocks \
    arrays_that_are_written_over_are_read_within_their_bounds) \
  tests/library/test_witness_plans.py::test_a_job_at_the_least_memory_of_each_layout
test-sanitizers: TSAN_TESTS := $(call library_tests,overtaking residency) tests/test_prover.py \
  -k "not mixed_over_eight_threads"
test-sanitizers: test-asan test-tsan

# The CUDA driver maps memory in ASan's shadow gap.
test-asan: $(call instrumented_libraries,asan) $(BUILD)/asan/pysupraseal venv
	ASAN_OPTIONS=malloc_context_size=2:allocator_may_return_null=1:protect_shadow_gap=0 \
	  LSAN_OPTIONS=suppressions=$(abspath tests/native/python-leaks.txt):print_suppressions=0 \
	  UBSAN_OPTIONS=print_stacktrace=1 PYTHONMALLOC=malloc PYTHONPATH=$(abspath $(BUILD))/asan \
	  $(call instrumented_pytest,asan) $(ASAN_TESTS)

test-tsan: $(call instrumented_libraries,tsan) venv
	TSAN_OPTIONS=halt_on_error=1:suppressions=$(abspath tests/native/glibc-races.txt) \
	  $(call instrumented_pytest,tsan) $(TSAN_TESTS)
