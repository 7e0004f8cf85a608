# A toolkit for fake-gpu whose CUPTI also has the range profiler: `fake-gpu env CUDA_HOME=build/fake-profiler ...`.

$(BUILD)/fake-profiler/lib/libcupti.so.12: tests/explain/fake/profiler.c tests/fake/toolkit/cupti.c \
                                           tuner/worker/counters_api.h $(BUILD)/fake/libcuda.so.1
	$(FAKE_LIBRARY)
	ln -sf ../../fake/lib/libnvrtc.so.12 ../../fake/lib/libcublasLt.so.12 $(@D)

test-programs: $(BUILD)/fake-profiler/lib/libcupti.so.12
