PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python .venv --constraint requirements.txt

.PHONY: demo test lint install llama-server test-llama requirements

demo: .venv/base
	$(BIN)/misspoke demo

test: .venv/all
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 $(PYTEST)

lint: .venv/all
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	$(BIN)/mypy
	MISSPOKE_HOME=.cache/home $(BIN)/misspoke makemigrations --check --dry-run

install: .venv/base

llama-server: .venv/all
	scripts/llama-server.sh

test-llama: .venv/all
	scripts/llama-server.sh $(BIN)/pytest tests/grounding/test_llama_server.py

requirements: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --all-extras --no-header --no-annotate pyproject.toml -o requirements.txt

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/base: pyproject.toml requirements.txt | $(BIN)/uv
	$(INSTALL) --editable .
	touch $@

# pip installs torch, since it follows the machine's own settings for CPU or GPU builds.
.venv/all: .venv/base
	$(BIN)/pip install --quiet --constraint requirements.txt torch
	$(INSTALL) --editable '.[dev,livekit,models]'
	touch $@
