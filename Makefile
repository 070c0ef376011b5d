PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
TOPICS := ingest maps indices cloud interfaces features scale brief map_statistics \
	partition locations calibration warming_levels sea_level adjustment emulator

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
	@failed=; for topic in $(TOPICS); do \
		echo "== $$topic" && $(BIN)/python benchmarks/$$topic.py || failed="$$failed $$topic"; \
	done; [ -z "$$failed" ] || { echo "Failed:$$failed"; exit 1; }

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
