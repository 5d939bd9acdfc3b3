# Installs the library for C and Rust.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
# Apart, so that no other program's link picks up this CUDA runtime.
ARCHIVEDIR := $(LIBDIR)/groth16_cuda
ARCHIVES := libgroth16_cuda.a libcudart_static.a

.PHONY: install uninstall
install: lib
	install -D -m 644 -t "$(DESTDIR)$(INCLUDEDIR)" include/groth16_cuda.h
	install -D -m 755 -t "$(DESTDIR)$(LIBDIR)" $(BUILD)/$(SONAME)
	install -D -m 644 -t "$(DESTDIR)$(ARCHIVEDIR)" $(ARCHIVES:%=$(BUILD)/%)
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libgroth16_cuda.so"
	ln -sf groth16_cuda/libgroth16_cuda.a "$(DESTDIR)$(LIBDIR)/libgroth16_cuda.a"
	sed -e 's|@PREFIX@|$(PREFIX)|; s|@VERSION@|$(VERSION)|' \
	  -e 's|@LIBDIR@|$(call relocatable,$(LIBDIR))|; s|@INCLUDEDIR@|$(call relocatable,$(INCLUDEDIR))|' \
	  release/groth16_cuda.pc.in \
	  | install -D -m 644 /dev/stdin "$(DESTDIR)$(LIBDIR)/pkgconfig/groth16_cuda.pc"

relocatable = $(patsubst $(PREFIX)/%,$${prefix}/%,$(1))

uninstall:
	rm -f "$(DESTDIR)$(INCLUDEDIR)/groth16_cuda.h" $(ARCHIVES:%="$(DESTDIR)$(ARCHIVEDIR)/%") \
	  $(patsubst %,"$(DESTDIR)$(LIBDIR)/%", \
	    $(SONAME) libgroth16_cuda.so libgroth16_cuda.a pkgconfig/groth16_cuda.pc)
	test ! -d "$(DESTDIR)$(ARCHIVEDIR)" || rmdir "$(DESTDIR)$(ARCHIVEDIR)"
