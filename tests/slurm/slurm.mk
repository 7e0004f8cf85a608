# Needs Slurm and munge, so it is no part of `make test`.
.PHONY: test-slurm
test-slurm: all $(BUILD)/fake-gpu
	@tests/slurm/run.sh $(BUILD)
