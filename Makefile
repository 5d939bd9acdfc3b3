# make demo       install everything into .venv, and prove
# make lib        build/libgroth16_cuda.so and .a alone
# make filecoin   build/pysupraseal-filecoin, which pysupraseal.filecoin runs; needs Rust
# make install    the library, its header and groth16_cuda.pc under PREFIX; `make uninstall` undoes it
# make wheel      the sdist and the wheels for CUDA 12 and 13, in dist/; needs micromamba and Rust
# make test       the tests, on every back end that this machine has
# make test-gpu   the same, then compute-sanitizer; fails without a GPU
# make test-sanitizers    a short pass under ASan, UBSan and TSan; test-asan and test-tsan are longer
# make test-alerts        Prometheus's alert rules; needs promtool
# make fuzz       each parser under libFuzzer for FUZZ_SECONDS; needs clang
# make test-rust  the supraseal-c2 drop-in under bellperson and filecoin-proofs
# make test-peers circom's circuits, snarkjs's verifier and bellperson's setup; needs node and Rust
# make test-seal  a 2 KiB sector's PoRep and SnapDeals through the drop-in
# make test-proofs-api    both PoSts through the stand-in for filecoin-proofs-api and the daemon
# make test-proofs-api-sealing    PoRep and SnapDeals in the same way
# make test-proofs-api-non-interactive    a non-interactive PoRep in the same way
# make test-filecoin      both PoSts and aggregation from vanilla proofs, through pysupraseal.filecoin
# make test-filecoin-all  PoRep and SnapDeals too
# make test-filecoin-full-size    witnesses of 32 and 64 GiB against their circuits and verifiers
# make bench-filecoin     whole jobs through the daemon, and witnesses
# make bench      the benchmarks, saved and compared with the last saved run
# make bench-cpu  the CPU back end beside bellperson's own prover
# make peer       the published supraseal-c2 as build/libsupraseal_c2.so
# make peer-seal  a program that times seal_commit_phase2 on it
# make ffi        the drop-in's ffi.rs, from the C header; needs bindgen and libclang
# make lint       every linter, and that ffi.rs is fresh; `make format` mends what it can

PYTHON ?= python3
# Not from the environment, where conda's compilers put a BUILD of their own.
BUILD := build
VENV ?= .venv
# Such as "86 90", or "release". By default this machine's GPUs, or with none, 75 and its PTX.
CUDA_ARCHS ?=

.DEFAULT_GOAL := lib
.DELETE_ON_ERROR:
# An inner make follows the outer one's -j.
ifeq ($(MAKELEVEL)$(filter -j%,$(MAKEFLAGS)),0)
MAKEFLAGS += -j$(shell nproc)
endif

include cuda/library.mk
include tests/native/libraries.mk
include rust/peer/peer.mk

BIN := $(VENV)/bin
INSTALLED := $(VENV)/installed
BUILT := PYSUPRASEAL_LIBRARY=$(abspath $(BUILD))/libgroth16_cuda.so
RUST := +$(MAKE) -C rust PYSUPRASEAL_LIB_DIR=$(abspath $(BUILD))
RUST_PROGRAMS := $(abspath $(or $(CARGO_TARGET_DIR),rust/target))/release
NATIVE_SOURCES := $(wildcard include/*.h cuda/*/*pp cuda/*/*.cu* tests/native/*.hpp tests/native/*.c* \
  examples/*.c rust/*/*.h rust/*/*/*.c)
VERSION := $(shell sed -n 's/^__version__ = "\(.*\)"/\1/p' pysupraseal/__init__.py)

include release/install.mk release/wheel.mk
include tests/native/sanitizers.mk tests/fuzz/fuzz.mk

.PHONY: venv demo test test-gpu sanitize-gpu test-rust test-peers test-seal bench bench-cpu \
  filecoin test-filecoin test-filecoin-all test-filecoin-full-size bench-filecoin rust-programs \
  test-proofs-api test-proofs-api-sealing test-proofs-api-non-interactive test-alerts \
  ffi lint format clean

venv: $(INSTALLED)

$(INSTALLED): pyproject.toml setup.py $(wildcard include/*.h pysupraseal/_native/*.p[yx][xd]) | lib
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BUILT) $(BIN)/python -m pip install --quiet --editable ".[dev]"
	@touch $@

demo: lib venv
	$(BUILT) $(BIN)/pysupraseal demo

# Renamed into place, since a daemon may be running the old one.
filecoin:
	$(RUST) filecoin
	install -D $(RUST_PROGRAMS)/pysupraseal-filecoin $(BUILD)/pysupraseal-filecoin.new
	mv $(BUILD)/pysupraseal-filecoin.new $(BUILD)/pysupraseal-filecoin

test: test-libraries venv
	$(BUILT) $(BIN)/python -m pytest $(PYTEST_FLAGS)

test-gpu: test
	$(MAKE) sanitize-gpu

sanitize-gpu: test-libraries venv
	$(BUILT) tests/native/sanitize-gpu $(BIN)/python

test-alerts:
	promtool check rules prometheus/alerts.yml
	promtool test rules tests/daemon/alerts.yml

test-rust: lib
	$(RUST) test

test-peers: lib venv $(BUILD)/node/installed
	$(RUST) native-programs
	PATH="$(abspath $(BUILD))/node/node_modules/.bin:$(RUST_PROGRAMS):$$PATH" \
	  $(BUILT) $(BIN)/python -m pytest tests/interop $(PYTEST_FLAGS)

$(BUILD)/node/installed: tests/interop/package.json tests/interop/package-lock.json
	install -D -m 644 -t $(@D) $^
	cd $(@D) && npm ci --ignore-scripts --no-audit --no-fund
	@touch $@

rust-programs: lib filecoin
	$(RUST) programs

test-filecoin: FILECOIN_TESTS := tests/filecoin -m "not large"
test-filecoin-all: FILECOIN_TESTS := tests/filecoin
test-filecoin-full-size: FILECOIN_TESTS := tests/filecoin/full_size
bench-filecoin: FILECOIN_TESTS := tests/benchmarks/filecoin -s
test-filecoin test-filecoin-all test-filecoin-full-size bench-filecoin: rust-programs venv
	PATH="$(RUST_PROGRAMS):$$PATH" PYSUPRASEAL_FILECOIN=$(abspath $(BUILD))/pysupraseal-filecoin \
	  $(BUILT) $(BIN)/python -m pytest $(FILECOIN_TESTS) $(PYTEST_FLAGS)

test-proofs-api: CHECKS := posts
test-proofs-api-sealing: CHECKS := sealing
test-proofs-api-non-interactive: CHECKS := non-interactive
test-proofs-api test-proofs-api-sealing test-proofs-api-non-interactive: rust-programs venv
	PYSUPRASEAL_FILECOIN=$(abspath $(BUILD))/pysupraseal-filecoin \
	  $(BUILT) $(RUST_PROGRAMS)/through-daemon $(BIN)/python $(CHECKS)

test-seal bench-cpu: lib
	$(RUST) $@

bench: test-libraries venv
	$(BUILT) $(BIN)/python -m pytest tests/benchmarks --benchmark-autosave \
	  $(if $(wildcard .benchmarks/*/*.json),--benchmark-compare) $(PYTEST_FLAGS)

ffi:
	$(RUST) $@

lint: lib venv
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	PATH="$(abspath $(BIN)):$$PATH" cython-lint pysupraseal
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/clang-format --dry-run --Werror $(NATIVE_SOURCES)
	$(RUST) lint

format: venv
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	$(BIN)/clang-format -i $(NATIVE_SOURCES)

clean:
	rm -rf $(BUILD) dist rust/target
