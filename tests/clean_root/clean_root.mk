# Needs root, debootstrap and the network, so it is no part of `make test`.
.PHONY: test-clean-root
test-clean-root:
	@tests/clean_root/run.sh $(ONLY)
