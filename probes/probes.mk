# Targets that drive the real CLIs. They need npm: scan-probe installs each version into its cache.

MATRICES := claude-code-2.1.358 claude-code-2.1.259 codex-0.177.3 codex-0.152.1

.PHONY: test-live matrices

test-live: $(VENV_READY)
	$(BIN)/pytest -m live tests/live

# Only the matrix is kept: the evidence beside it holds the vendors' prompts and local paths.
matrices: $(VENV_READY)
	set -e; scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; \
	for name in $(MATRICES); do \
	  $(BIN)/scan-probe run --harness $${name%-*} --cli-version $${name##*-} -o "$$scratch/$$name"; \
	  mkdir -p reports/matrices/$$name; \
	  cp "$$scratch/$$name/matrix.json" "$$scratch/$$name/matrix.md" reports/matrices/$$name; \
	done
