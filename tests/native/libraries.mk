# Two libraries for the tests, each with the C ABI and the probe. One is made of the product's own
# objects. The other has an emulated GPU in place of nvcc's code and the CUDA runtime.

PROBE_SOURCES := $(wildcard tests/native/*probe.cpp tests/native/*probe.cu)
PROBE_OBJECTS := $(OBJECTS) $(patsubst %,$(BUILD)/objects/%.o,$(PROBE_SOURCES))
EMULATED_OBJECTS := $(patsubst %,$(BUILD)/emulated/%.o,$(HOST_SOURCES) $(wildcard tests/native/*.cpp))
TEST_LINK := $(CXX) $(LINK_FLAGS) -Wl,--version-script=tests/native/exports.map

.PHONY: test-libraries
test-libraries: lib $(BUILD)/libprobe.so $(BUILD)/libemulated.so

$(BUILD)/libprobe.so: $(PROBE_OBJECTS) $(BUILD)/libcudart_static.a tests/native/exports.map
	$(TEST_LINK) $(PROBE_OBJECTS) $(LINK_LIBS) -o $@

$(BUILD)/libemulated.so: $(EMULATED_OBJECTS) tests/native/exports.map
	$(TEST_LINK) $(EMULATED_OBJECTS) -o $@

$(BUILD)/emulated/%.cpp.o: %.cpp $(BUILD)/objects/toolkit.txt
	@mkdir -p $(@D)
	$(COMPILE) -DG16_EMULATED_GPU -c $< -o $@

-include $(PROBE_OBJECTS:.o=.d) $(EMULATED_OBJECTS:.o=.d)
