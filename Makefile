PYTHON ?= python3
BIN := .venv/bin

.PHONY: run quick test rehearse check messages bench

run: .venv/app-installed
	$(BIN)/python app.py

quick: check
	CPU_CORES=1 OMP_NUM_THREADS=1 $(BIN)/python -m pytest -q -n 2 -m "not slow" --ignore tests/ui --ignore promptlab/ui

test: .venv/dev-installed
	$(BIN)/python -m pytest -n 2 --dist loadgroup

rehearse: .venv/dev-installed
	CI=true $(BIN)/python -m pytest tests/ui/server/rehearse_space.py

check: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

messages: .venv/dev-installed
	$(BIN)/python -m scripts.messages

bench: .venv/dev-installed
	$(BIN)/python -m benchmarks $(PARTS)

.venv/app-installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "promptlab needs Python 3.11 or newer. Try: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(if $(CPU),$(BIN)/pip install "$$(grep '^torch' requirements.txt)" --index-url https://download.pytorch.org/whl/cpu)
	$(BIN)/pip install -e .
	touch $@

.venv/dev-installed: .venv/app-installed
	$(BIN)/pip install -e '.[dev]'
	touch $@
