# The Filecoin component, and the tests of the supraseal-c2 drop-in. Those link the archives of
# `make lib`, and run on the back end that PYSUPRASEAL_BACKEND names.

PYSUPRASEAL_LIB_DIR ?= ../build
override PYSUPRASEAL_LIB_DIR := $(abspath $(PYSUPRASEAL_LIB_DIR))
export PYSUPRASEAL_LIB_DIR
# Cargo would try the job server of an outer make, whose descriptors it does not inherit.
unexport MAKEFLAGS MFLAGS

CARGO ?= cargo
# One profile for everything, so that Filecoin's crates are compiled once.
FLAGS := --release --locked
OUT := $(or $(CARGO_TARGET_DIR),target)/release
PORTABLE ?= target/portable
NATIVE := -p testing --no-default-features --features native
STATICLIB := -p testing --no-default-features --features staticlib --example staticlib
CURIO := --manifest-path supraseal-c2-curio/Cargo.toml

.NOTPARALLEL:
.PHONY: filecoin test test-staticlib test-seal bench-cpu programs native-programs portable lint

test: programs test-staticlib
	$(CARGO) test $(FLAGS) --test drop_in
	$(OUT)/prove-sectors winning-post window-post

# Like filecoin-ffi, links with the system libraries that rustc reports and no others.
test-staticlib:
	$(CARGO) rustc $(FLAGS) $(STATICLIB) -- --print native-static-libs=$(abspath $(OUT))/staticlib.flags
	$(CC) testing/staticlib/main.c $(OUT)/examples/libstaticlib.a $$(cat $(OUT)/staticlib.flags) -o $(OUT)/from-c
	$(OUT)/from-c

test-seal: programs
	$(OUT)/prove-sectors porep snap-deals

bench-cpu: programs
	PYSUPRASEAL_BACKEND=cpu $(OUT)/compare-native

programs: native-programs
	$(CARGO) build $(FLAGS)

# LINKER is for the wheel, and applies to the last crate alone.
filecoin:
	$(CARGO) rustc $(FLAGS) -p pysupraseal-filecoin --bin pysupraseal-filecoin $(LINKER:%=-- -C linker=%)

native-programs:
	$(CARGO) build $(FLAGS) $(NATIVE)

# Gathers the test programs for a machine that has a GPU but no Rust.
portable: programs
	$(CARGO) test $(FLAGS) --test drop_in --no-run --message-format json-render-diagnostics > $(OUT)/built.json
	install -D -t $(PORTABLE) $(OUT)/prove-sectors $(OUT)/native-prover
	install "$$(sed -n 's/.*"executable":"\([^"]*drop_in-[^"]*\)".*/\1/p' $(OUT)/built.json)" $(PORTABLE)/drop-in-tests

include groth16-cuda/ffi.mk

lint: lint-ffi
	$(CARGO) fmt --all --check
	$(CARGO) fmt --check --manifest-path peer/Cargo.toml
	$(CARGO) clippy $(FLAGS) --all-targets -- -D warnings
	$(CARGO) clippy $(FLAGS) --all-targets $(NATIVE) -- -D warnings
	$(CARGO) clippy $(FLAGS) $(STATICLIB) -- -D warnings
	$(CARGO) clippy $(FLAGS) --all-targets $(CURIO) --target-dir $(OUT)/.. -- -D warnings
