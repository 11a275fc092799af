# Each target first installs whatever is missing. PYTHON chooses the interpreter of a new .venv.
BIN := .venv/bin
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --dist worksteal
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo test test-all lint bench bench-wide setup

demo:
	@scripts/setup.sh
	$(BIN)/cosim run studies/quickstart.cosim --out results

test: setup
	$(PYTEST) -m "not long"

test-all: setup
	$(PYTEST)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Each rewrites its table in docs/performance.md. ROWS="Passive 256" picks the rows that hold those words.
bench: setup
	$(BIN)/python -m benchmarks peers $(ROWS)

bench-wide: setup
	$(BIN)/python -m benchmarks wide $(ROWS)

setup:
	@scripts/setup.sh dev $(EXTRAS)
