# The sdist, and a manylinux wheel for each CUDA, made from it. The compilers are conda-forge's,
# whose sysroot has the oldest glibc that the wheels serve.

WHEEL_CUDA ?= 12 13
GLIBC := 2.28
# Each runs on every driver of its major version. 12.9 is for Blackwell. Give it no
# --compress-mode: its default is the one that drivers before 550 can read.
CUDA_12 := 12.9
CUDA_13 := 13.0

WHEEL := $(abspath $(BUILD))/wheel
TOOLS := $(WHEEL)/tools
GCC := $(TOOLS)/bin/x86_64-conda-linux-gnu
SDIST := dist/pysupraseal-$(VERSION).tar.gz
need = @command -v $(1) >/dev/null || { echo "make wheel needs $(1) on PATH: $(2)" >&2; exit 1; }
CONDA_CREATE = micromamba create --yes --override-channels --channel conda-forge --prefix $(@D)

.PHONY: wheel sdist wheel-filecoin
wheel: $(WHEEL_CUDA:%=wheel-cu%)

$(TOOLS)/installed:
	$(call need,micromamba,it fetches the compilers. See docs/install.md)
	$(CONDA_CREATE) gxx_impl_linux-64=12 sysroot_linux-64=$(GLIBC) python=3.11 python-build \
	  auditwheel patchelf
	@# Or everything that it links would look for libraries in this folder.
	sed -i 's/%{!static:-rpath [^}]*}//' $(TOOLS)/lib/gcc/*/*/specs
	@touch $@

.PRECIOUS: $(WHEEL)/cu%/toolkit/installed
$(WHEEL)/cu%/toolkit/installed: | $(TOOLS)/installed
	$(CONDA_CREATE) cuda-version=$(CUDA_$*) cuda-nvcc-impl cuda-cudart-static cuda-nvtx-dev \
	  cuda-cuobjdump
	@touch $@

sdist: $(TOOLS)/installed
	@# setuptools would add whatever an earlier list names.
	rm -f pysupraseal.egg-info/SOURCES.txt
	$(TOOLS)/bin/python -m build --quiet --sdist

wheel-filecoin: $(TOOLS)/installed
	$(call need,cargo,Rust 1.89 or later builds the Filecoin component)
	$(RUST) filecoin LINKER=$(GCC)-gcc
	install $(RUST_PROGRAMS)/pysupraseal-filecoin $(WHEEL)
	cd rust && $(TOOLS)/bin/python ../release/crate_licenses.py > $(WHEEL)/LICENSE.crates

wheel-library-cu%: $(WHEEL)/cu%/toolkit/installed always
	$(MAKE) lib BUILD=$(WHEEL)/cu$* CUDA_HOME=$(<D) CUDA_ARCHS=release CXX=$(GCC)-g++ \
	  CXXFLAGS= LDFLAGS=-static-libstdc++

wheel-cu%: wheel-library-cu% wheel-filecoin sdist
	CC=$(GCC)-gcc PATH="$(TOOLS)/bin:$$PATH" release/pack-wheel $(SDIST) $(WHEEL) $* $(GLIBC)
	PATH="$(TOOLS)/bin:$(WHEEL)/cu$*/toolkit/bin:$$PATH" \
	  release/check-wheel $(WHEEL)/cu$*/packed/*.whl $(WHEEL)/cu$*/trial
	mv $(WHEEL)/cu$*/packed/*.whl dist/
