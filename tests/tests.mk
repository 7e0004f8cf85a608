# Each tests/GROUP/test_NAME.c is a cmocka program, linked with tests/support and the other .c files of its group.
# `make test ONLY="unit tuner/test_store"` runs some, and `EXCEPT=compile/` leaves some out.
# THOROUGH=1 adds the slowest tests, and runs in full the sweeps that otherwise take a sample. ONLY implies it.

.PHONY: test test-programs

export THOROUGH ?= $(if $(ONLY),1)

ifeq ($(MAKECMDGOALS),test)
MAKEFLAGS += -j$(shell nproc)
endif

TEST_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/*/test_*.c))
containing = $(foreach program,$(TEST_PROGRAMS),$(if $(findstring $(1),$(program:$(BUILD)/tests/%=%)),$(program)))
CHOSEN_PROGRAMS := $(sort $(foreach pattern,$(or $(ONLY),test_),$(call containing,$(pattern))))
group_helpers = $(filter-out $(BUILD)/obj/$(1)test_%,$(call objects,$(1)*.c))

ifneq ($(filter test test-programs bench $(BUILD)/tests/%,$(MAKECMDGOALS)),)
include $(BUILD)/test-dependencies.mk
endif
$(BUILD)/test-dependencies.mk: scripts/dependencies.sh
	@mkdir -p $(@D)
	@CC='$(CC)' scripts/dependencies.sh test > $@

# cmocka 2 deprecates assertions whose replacements cmocka 1 lacks.
$(BUILD)/obj/tests/%.o: COMPILE += $(TEST_CFLAGS) -Wno-deprecated-declarations -ffp-contract=off

.SECONDEXPANSION:
$(TEST_PROGRAMS): $(BUILD)/%: $(BUILD)/obj/%.o $$(call group_helpers,$$(dir $$*)) $(call objects,tests/support/*.c) \
                              $(BUILD)/libautotune.a $(BUILD)/libatrt.a
	@mkdir -p $(@D)
	$(LINK) $^ $(TEST_LIBS) $(DEPENDENCY_LIBS) $(SYSTEM_LIBS) -lm -o $@

test-programs: all $(CHOSEN_PROGRAMS)

test: test-programs
	@CC='$(CC)' SANITIZERS='$(SANITIZERS)' EXCEPT='$(strip $(EXCEPT))' tests/run.sh $(BUILD) $(ONLY)

include $(wildcard tests/*/*.mk)
