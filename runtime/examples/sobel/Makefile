# Tunes the spec on this machine's GPU, and builds ./sobel against an installed autotune.
AUTOTUNE ?= autotune
TUNE_FLAGS ?=
ATRT_FLAGS ?= $(shell pkg-config --cflags --libs atrt)
CUDA_HOME ?= /usr/local/cuda
CUDA_FLAGS ?= -isystem $(CUDA_HOME)/include -L$(CUDA_HOME)/lib64 -Wl,-rpath,$(CUDA_HOME)/lib64 -lcudart
CFLAGS ?= -O2 -Wall -Wextra

# Two tunings at once would disturb each other's times.
.NOTPARALLEL:

sobel: main.c pgm.c pgm.h edges_tuned.h
	$(CC) $(CFLAGS) $(filter %.c,$^) $(ATRT_FLAGS) $(CUDA_FLAGS) -lm -o $@

%_tuned.h: %.yaml
	$(AUTOTUNE) --spec $< $(TUNE_FLAGS)
	@touch $@
