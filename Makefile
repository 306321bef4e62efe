PYTHON ?= python3
VENV := .venv
BIN := $(CURDIR)/$(VENV)/bin

.PHONY: install test lint demo llama lock

install: $(VENV)/.installed

$(VENV)/.installed: pyproject.toml requirements/dev.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --require-hashes -r requirements/dev.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@

test: install
	$(BIN)/pytest -n auto

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

demo: install
	PATH="$(BIN):$$PATH" sh examples/demo.sh

# Serves a small real model. Needs micromamba.
llama:
	PYTHON=$(PYTHON) sh examples/llama/serve.sh

# Needs uv.
LOCK := uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header pyproject.toml
lock:
	$(LOCK) --extra http -o requirements/runtime.txt
	$(LOCK) --extra service --extra http -c requirements/runtime.txt -o requirements/service.txt
	$(LOCK) --all-extras --group dev -c requirements/service.txt -o requirements/dev.txt
