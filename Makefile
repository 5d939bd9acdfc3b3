PYTHON ?= python3
BUILD ?= build
CUDA_ARCHS ?=
include cuda/library.mk
