# The fake CUDA libraries that README.md describes. They are never sanitized, so that any program can load them.

FAKE := $(BUILD)/fake
FAKE_LIBRARY = mkdir -p $(@D) && $(CC) $(LANGUAGE) $(WARNINGS) -Wno-missing-prototypes $(CFLAGS) -fPIC -shared \
               -Wl,-Bsymbolic $(filter-out %.h,$^) $(SYSTEM_LIBS) -lm -o $@
FAKE_HEADERS := $(wildcard tests/fake/driver/*.h)
FAKE_SCRIPT := tests/fake/driver/script.c $(FAKE_HEADERS)

$(FAKE)/libcuda.so.1: $(wildcard tests/fake/driver/*.c) gen/types.c $(FAKE_HEADERS)
	$(FAKE_LIBRARY) -Wl,-soname,libcuda.so.1
$(FAKE)/lib/libcupti.so.12: tests/fake/toolkit/cupti.c $(FAKE)/libcuda.so.1
	$(FAKE_LIBRARY)
$(FAKE)/lib/libcublasLt.so.12: tests/fake/toolkit/cublas.c $(FAKE)/libcuda.so.1
	$(FAKE_LIBRARY)
$(FAKE)/lib/libnvrtc.so.12: tests/fake/toolkit/nvrtc.c runtime/library.c $(FAKE_SCRIPT)
	$(FAKE_LIBRARY)
$(FAKE)/libnvidia-ml.so.1: tests/fake/toolkit/nvml.c $(FAKE)/libcuda.so.1
	$(FAKE_LIBRARY)
$(FAKE)/libhide.so: tests/fake/toolkit/hide.c
	$(FAKE_LIBRARY)
$(BUILD)/fake-gpu: tests/fake/fake-gpu.sh $(FAKE)/libhide.so $(patsubst %,$(FAKE)/lib/lib%.so.12,cupti cublasLt nvrtc)
	cp $< $@
$(BUILD)/fake-gpu: $(FAKE)/libnvidia-ml.so.1

test-programs: $(BUILD)/fake-gpu

# This one calls the runtime in its own process. An rpath of the old kind wins over a real driver on LD_LIBRARY_PATH.
$(BUILD)/tests/fake/test_runtime: $(FAKE)/libcuda.so.1
$(BUILD)/tests/fake/test_runtime: LDFLAGS += -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../../fake'
