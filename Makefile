# Each target sets up what it needs in .venv, from the versions pinned in requirements/.
PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
# uv installs in seconds what takes pip minutes.
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python .venv --constraint requirements/pins.txt

.PHONY: demo test lint pins

demo: .venv/base.stamp
	$(BIN)/siminter run configs/demo.yaml --out runs/demo

test: .venv/dev.stamp
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

lint: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

pins: .venv/base.stamp
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--all-extras --group dev pyproject.toml --output-file requirements/pins.txt

.venv/base.stamp: pyproject.toml requirements/pins.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "SimInter needs Python 3.11 or later: make PYTHON=python3.11")'
	@echo "Installing SimInter into .venv"
	@$(PYTHON) -m venv .venv
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements/pins.txt uv
	@$(INSTALL) --editable .
	@touch $@

# pip takes torch, because it honours a configured source of CPU builds.
.venv/dev.stamp: .venv/base.stamp
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile --constraint requirements/pins.txt torch
	$(INSTALL) --editable ".[neural,ray]" --group dev
	@touch $@
