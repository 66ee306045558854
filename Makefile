PYTHON ?= python3
BIN := .venv/bin

TORCH := torch==2.13.0

# On Linux, PyPI's torch brings gigabytes of CUDA libraries, which only an NVIDIA GPU can use.
ifeq ($(shell uname -s; command -v nvidia-smi || true),Linux)
CPU_TORCH := -m pip install --no-deps --retries 1 --timeout 15 --extra-index-url https://download.pytorch.org/whl/cpu $(TORCH)
endif

.PHONY: run test lint bench

run: .venv/.run
	$(BIN)/tomviz serve $(ARGS)

test: .venv/.dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/.dev .venv/peers/.done
	$(BIN)/tomviz bench --peers .venv/peers/bin/python $(ARGS)

# The peers need an older transformers than ours.
.venv/peers/.done: | $(BIN)/python
	$(PYTHON) -m venv .venv/peers
	$(if $(CPU_TORCH),.venv/peers/bin/python $(CPU_TORCH))
	.venv/peers/bin/python -m pip install $(TORCH) nnsight==0.8.1 transformer-lens==4.5.0
	@touch $@

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "tomviz needs Python 3.11 or newer: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.torch: | $(BIN)/python
	$(if $(CPU_TORCH),$(BIN)/python $(CPU_TORCH))
	@touch $@

.venv/.run: requirements.txt pyproject.toml | .venv/.torch
	$(BIN)/python -m pip install -e .
	@touch $@

.venv/.dev: requirements.txt pyproject.toml | .venv/.torch
	$(BIN)/python -m pip install -e '.[dev]'
	@touch $@ .venv/.run
