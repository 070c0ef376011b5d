PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: briefs test lint benchmark settings constraints

briefs: .venv/core
	$(BIN)/climbrief run

test: .venv/test
	$(BIN)/pytest --numprocesses auto --dist loadfile

lint: .venv/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow

# Needs cdo and CLIMBRIEF_DATA.
benchmark: .venv/test
	for topic in interfaces features brief partition locations map_statistics calibration warming_levels sea_level emulator ingest cloud indices adjustment maps scale; do \
		echo "== $$topic" && $(BIN)/python benchmarks/$$topic.py || exit 1; \
	done

settings: .venv/core
	$(BIN)/python -m climbrief.config.reference > docs/settings.md

# Needs uv.
constraints:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/core: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	$(BIN)/python -m compileall -q src
	touch $@

.venv/test: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[test]'
	$(BIN)/python -m compileall -q src
	touch $@ .venv/core
