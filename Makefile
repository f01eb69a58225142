PYTHON ?= python3
# More workers than two cores, since many tests wait for a timer or another process.
QUICK_WORKERS ?= 4
WORKERS ?= 2
FAULT_WORKERS ?= 6
BIN := .venv/bin
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo install test test-all test-faults test-compose lint bench lock clean

demo: install
	@$(BIN)/mole demo

install: .venv/.installed

# With nothing else on the PATH, a test that needs another program cannot slip into this lane.
test: install
	PATH="$(CURDIR)/$(BIN)" $(BIN)/pytest --quick -n $(QUICK_WORKERS) --dist loadgroup $(ARGS)

test-all: install
	$(BIN)/pytest -ra -n $(WORKERS) --dist loadgroup $(ARGS)

test-faults: install
	$(BIN)/pytest tests/faults --full-faults -n $(FAULT_WORKERS) --dist loadgroup $(ARGS)

test-compose: install
	$(BIN)/pytest tests/compose -n $(WORKERS) --dist loadgroup $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install .venv-bench/.installed
	@$(BIN)/python -m compileall -q common services  # as pip has done for the peers
	$(BIN)/python -m benchmarks.crawl --peers-python .venv-bench/bin/python $(ARGS)

# Needs uv. Pins that still fit pyproject.toml are kept; ARGS=--upgrade moves them.
lock:
	uv pip compile -q --universal --python-version 3.11 --no-annotate --custom-compile-command "make lock" \
		pyproject.toml --extra browser --extra mcp --group dev -o requirements.lock $(ARGS)
	uv pip compile -q --universal --python-version 3.11 --no-annotate --custom-compile-command "make lock" \
		--group bench -o benchmarks/requirements.lock $(ARGS)

clean:
	rm -rf .venv .venv-bench dist

.venv/.installed: pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(None if sys.version_info >= (3, 11) else "Mole needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	@echo "Installing Mole into .venv ..."
	@$(PYTHON) -m venv .venv
	@$(BIN)/pip install -q --no-deps -r requirements.lock
	@$(BIN)/pip install -q --no-deps -e .
	@$(BIN)/python -m compileall -q common services
	@touch $@

# The peers get an environment of their own, so that their packages and Mole's do not affect each other.
.venv-bench/.installed: benchmarks/requirements.lock
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install -q -r $<
	@touch $@
