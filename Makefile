# Each target first installs whatever is missing. PYTHON chooses the interpreter of a new .venv.
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo test lint setup

demo:
	@scripts/setup.sh
	$(BIN)/cosim run studies/quickstart.cosim --out results

test: setup
	$(BIN)/pytest --numprocesses auto

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup:
	@scripts/setup.sh dev $(EXTRAS)
