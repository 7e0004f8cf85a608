.PHONY: bench
bench: all
	@CC='$(CC)' tests/bench/matmul.sh $(BUILD)
