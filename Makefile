PYTHON ?= python3
CLAUDE_VERSION := 2.1.358
CODEX_VERSION := 0.177.3
PRETTIER_VERSION := 3.10.3

BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
CLAUDE_STAMP := .tools/claude-$(CLAUDE_VERSION)
CODEX_STAMP := .tools/codex/version-$(CODEX_VERSION)
PRETTIER_STAMP := .tools/prettier/version-$(PRETTIER_VERSION)

.PHONY: run test lint bench soak

# make run ARGS="--path ~/project"
run: .venv/.installed
	@$(BIN)/cltree $(ARGS)

# make test ARGS="tests/e2e -k mention"
test: lint $(CLAUDE_STAMP) $(CODEX_STAMP) $(PRETTIER_STAMP)
	$(BIN)/pytest --numprocesses auto $(ARGS)

# make bench ARGS="pane.echo"
bench: .venv/.installed-dev $(CLAUDE_STAMP)
	@$(BIN)/python -m benchmarks $(ARGS)

# SOAK_TURNS=40 SOAK_SEED=2 make soak ARGS="-k long"
soak: .venv/.installed-dev $(CLAUDE_STAMP)
	$(BIN)/pytest soak --capture=no $(ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
	    echo "cltree needs Python 3.11 or later. Name one: make $(MAKECMDGOALS) PYTHON=python3.12" >&2; \
	    exit 1; }
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(PIP) --editable .
	@touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(PIP) --editable '.[dev]'
	@touch $@ .venv/.installed

# $(call npm_install,PACKAGE@VERSION,OLD_STAMPS) installs beside the target, its stamp. Each tool
# has a folder of its own, as npm removes what it was not asked for. Without one, its tests skip.
define npm_install
@mkdir -p $(@D)
@if command -v npm >/dev/null && npm install --prefix $(@D) --ignore-scripts \
    --no-package-lock --no-save --no-audit --no-fund $(1); \
then rm -f $(@D)/$(2); touch $@; \
else echo "$(1) was not installed: npm is missing or failed." >&2; fi
endef

$(CLAUDE_STAMP):
	$(call npm_install,@anthropic-ai/claude-code@$(CLAUDE_VERSION),claude-*)

$(CODEX_STAMP):
	$(call npm_install,@openai/codex@$(CODEX_VERSION),version-*)

$(PRETTIER_STAMP):
	$(call npm_install,prettier@$(PRETTIER_VERSION),version-*)
