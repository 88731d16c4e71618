# What a release has that our data lacks. For example: make drift, or make drift RELEASES='codex@0.177.3'
RELEASES ?=

.PHONY: drift

drift: $(VENV_READY)
	$(BIN)/python -m tools.drift $(RELEASES)
