# For tests/fuzz/fuzz.sh.
$(BUILD)/readers: $(BUILD)/obj/tests/fuzz/readers.o $(BUILD)/libautotune.a $(BUILD)/libatrt.a
	$(LINK) -fsanitize=fuzzer $^ $(DEPENDENCY_LIBS) $(SYSTEM_LIBS) -lm -o $@
