PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python .venv --constraint requirements.txt
COMPILE := $(BIN)/uv pip compile --quiet --no-header --no-annotate --python-version 3.11.2 pyproject.toml

.PHONY: demo test lint install llama-server test-llama requirements

demo: .venv/base
	$(BIN)/misspoke demo

test: .venv/all
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal $(PYTEST)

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

# Each build of torch pins its own GPU libraries, so they are left out.
requirements: $(BIN)/uv
	$(COMPILE) --all-extras --output-file requirements-dev.txt
	$(COMPILE) --extra models --constraint requirements-dev.txt --output-file requirements.txt
	sed -i.old -E '/^(cuda-|nvidia-|triton=)/d' requirements.txt requirements-dev.txt
	rm requirements*.old

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/base: pyproject.toml requirements.txt | $(BIN)/uv
	$(INSTALL) --editable .
	touch $@

# pip installs torch, since it follows the machine's own settings for CPU or GPU builds.
.venv/all: .venv/base requirements-dev.txt
	$(BIN)/pip install --quiet --constraint requirements.txt torch
	$(INSTALL) --constraint requirements-dev.txt --editable '.[dev,livekit,models,pipecat]'
	touch $@
