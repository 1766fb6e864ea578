PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
# DVC finds `bagg` on the PATH.
export PATH := $(BIN):$(PATH)

.PHONY: repro test lint

repro: .venv/installed
	"$(BIN)/dvc" repro
	@echo && cat results/table.md

test: .venv/installed-dev
	"$(BIN)/pytest" -n auto --maxprocesses 4 --dist loadgroup

lint: .venv/installed-dev
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

.venv/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("bagg needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	"$(BIN)/python" -m pip install --quiet --upgrade pip

.venv/installed: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	"$(BIN)/python" -m pip install --quiet -c constraints.txt -e .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	"$(BIN)/python" -m pip install --quiet -c constraints.txt -e '.[dev]'
	@touch $@ .venv/installed
