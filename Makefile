# make            the program and the libraries, in build/
# make run        tune specs/matmul.yaml; without a GPU, estimate it for sm_87
# make test       the tests; those that need a GPU are skipped where there is none, and THOROUGH=1 adds the slowest
# make bench      the figures of docs/benchmarks.md
# make install    into PREFIX; `make uninstall` removes it again
# make deb        the same as a Debian package, in build/
# make runtime    libatrt alone, which needs nothing but libc
# make toolkit    fetch NVRTC for build/autotune, if the system has none; `run`, `install` and `deb` do so too
# What the system lacks is fetched into DEPS.
# V=1 shows the commands.
# SANITIZE=address,undefined builds with those sanitizers; give it a BUILD folder of its own.

BUILD ?= build
export DEPS ?= build/deps
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
VERSION := $(shell sed -n 's/.*AUTOTUNE_VERSION "\(.*\)"/\1/p' tuner/session/options.h)

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes
SANITIZERS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
LANGUAGE := -std=c11 -D_GNU_SOURCE -I.
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(SANITIZERS) $(DEPENDENCY_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP
LINK = $(CC) $(SANITIZERS) $(CFLAGS) $(LDFLAGS)
SYSTEM_LIBS := -ldl -pthread

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $(1)))
RUNTIME := $(filter-out $(BUILD)/obj/runtime/examples/%,$(call objects,runtime/*/*.c))
GEN := $(call objects,gen/*/*.c) $(BUILD)/obj/embedded_templates.o
TUNER := $(call objects,tuner/*/*.c tuner/*/*/*.c)

.PHONY: all runtime toolkit run install uninstall deb clean
.DELETE_ON_ERROR:
$(V).SILENT:
.SECONDARY:

all: $(BUILD)/autotune runtime
runtime: $(BUILD)/libatrt.a $(BUILD)/libatrt.so $(BUILD)/include/atrt.h

# Finds libyaml, SQLite and protobuf-c, fetching what is missing, and records where they are.
ifneq ($(filter-out clean runtime uninstall,$(or $(MAKECMDGOALS),all)),)
include $(BUILD)/dependencies.mk
endif
$(BUILD)/dependencies.mk: scripts/dependencies.sh
	@mkdir -p $(@D)
	@CC='$(CC)' scripts/dependencies.sh build > $@

$(RUNTIME): COMPILE += -fPIC -fvisibility=hidden
$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

$(BUILD)/embedded_templates.c: scripts/embed.sh $(shell find templates)
	scripts/embed.sh templates > $@
$(BUILD)/obj/embedded_templates.o: $(BUILD)/embedded_templates.c
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

# Only `import` of an ONNX model needs protobuf-c, so the program is built without it where it cannot be had.
ifdef PROTOC_C
GEN += $(BUILD)/obj/onnx.pb-c.o
$(BUILD)/obj/gen/onnx/decode.o: COMPILE += -DHAVE_PROTOBUF_C -isystem $(BUILD)/onnx
$(BUILD)/obj/gen/onnx/decode.o: $(BUILD)/onnx/onnx.pb-c.c
$(BUILD)/onnx/onnx.pb-c.c: gen/onnx/onnx.proto
	@mkdir -p $(@D)
	$(PROTOC_C) --proto_path=$(<D) --c_out=$(@D) $<
$(BUILD)/obj/onnx.pb-c.o: $(BUILD)/onnx/onnx.pb-c.c
	@mkdir -p $(@D)
	$(COMPILE) -w -c $< -o $@
endif

$(BUILD)/libatrt.a: $(RUNTIME)
$(BUILD)/libautotune.a: $(TUNER) $(GEN)
$(BUILD)/%.a:
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/libatrt.so: $(RUNTIME)
	$(LINK) -shared -Wl,-soname,libatrt.so.1 $^ $(SYSTEM_LIBS) -o $@.1
	ln -sf libatrt.so.1 $@

# Alone in its folder, because the runtime's own headers have names such as error.h.
$(BUILD)/include/atrt.h: runtime/atrt.h
	install -D -m 644 $< $@

# The program finds what was fetched: a toolkit through the link beside it, and everything where install.sh copies it.
FETCHED_PATH := -Wl,-rpath,'$$ORIGIN/../lib/autotune:$$ORIGIN/../lib/autotune/cuda/lib:$$ORIGIN/cuda/lib'
$(BUILD)/autotune: $(BUILD)/obj/tuner/main.o $(BUILD)/libautotune.a $(BUILD)/libatrt.a
	$(LINK) $^ $(FETCHED_PATH) $(DEPENDENCY_LIBS) $(SYSTEM_LIBS) -lm -o $@

toolkit:
	@fetched=$$(scripts/dependencies.sh toolkit) && if [ -n "$$fetched" ]; then ln -sfn "$$fetched" $(BUILD)/cuda; fi

run: all toolkit
	@CC='$(CC)' scripts/run.sh $(BUILD)

install: all toolkit
	scripts/install.sh $(BUILD) '$(DESTDIR)' '$(PREFIX)' $(VERSION)

uninstall:
	scripts/uninstall.sh '$(DESTDIR)' '$(PREFIX)'

deb: all toolkit
	scripts/deb.sh $(BUILD) $(VERSION)

clean:
	rm -rf $(BUILD)

-include tests/tests.mk
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
