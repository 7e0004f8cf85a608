# Like test_runtime, this one calls the runtime in its own process.
$(BUILD)/tests/fake/test_pipeline: $(FAKE)/libcuda.so.1
$(BUILD)/tests/fake/test_pipeline: LDFLAGS += -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../../fake'
