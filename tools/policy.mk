# The matcher, the loaders and replay against the real CLIs. POLICY_SEED=N generates other pairs.
.PHONY: test-policy

test-policy: $(VENV_READY)
	$(BIN)/pytest -m live tests/policy/live
