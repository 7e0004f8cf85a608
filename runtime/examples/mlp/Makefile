# Tunes the three specs on this machine's GPU, and builds ./mlp against an installed autotune.
AUTOTUNE ?= autotune
TUNE_FLAGS ?=
ATRT_FLAGS ?= $(shell pkg-config --cflags --libs atrt)
CUDA_HOME ?= /usr/local/cuda
CUDA_FLAGS ?= -isystem $(CUDA_HOME)/include -L$(CUDA_HOME)/lib64 -Wl,-rpath,$(CUDA_HOME)/lib64 -lcudart
CFLAGS ?= -O2 -Wall -Wextra

# Two tunings at once would disturb each other's times.
.NOTPARALLEL:

mlp: main.c model.c model.h mlp_f32_tuned.h mlp_f16_tuned.h mlp_i8_tuned.h
	$(CC) $(CFLAGS) $(filter %.c,$^) $(ATRT_FLAGS) $(CUDA_FLAGS) -lm -o $@

%_tuned.h: %.yaml %.cu network.cuh tensor_layer.cuh
	$(AUTOTUNE) --spec $< $(TUNE_FLAGS)
	@touch $@
