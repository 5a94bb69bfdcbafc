PYTHON ?= python3
CORES ?= 4
BIN := .venv/bin
SNAKEMAKE := $(BIN)/snakemake --cores $(CORES)
COURSE_FILES := ex2data1.txt ex2data2.txt ex4x.dat ex4y.dat

.PHONY: run setup test test-slow lint course screenshot bench

run: .venv/runtime
	$(SNAKEMAKE)

setup: .venv/dev

test: .venv/dev
	$(BIN)/pytest -n auto --maxprocesses 8 --dist loadgroup

test-slow: .venv/dev
	$(BIN)/pytest -m slow --timeout 1800

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

course: .venv/runtime
ifdef COURSE_DATA
	mkdir -p examples/course/data/raw
	install -m 644 $(foreach file,$(COURSE_FILES),"$(COURSE_DATA)/$(file)") examples/course/data/raw/
endif
	$(SNAKEMAKE) --keep-going --directory examples/course

screenshot: run .venv/dev
	$(BIN)/python docs/screenshot.py

# PARTS chooses among the parts that benchmarks/run.py lists.
bench: .venv/peers
	COURSE_DATA="$(COURSE_DATA)" TABLES="$(TABLES)" $(BIN)/python benchmarks/run.py $(PARTS)

.venv/runtime: requirements.txt pyproject.toml
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "logitflow needs Python 3.11 or later: make PYTHON=...")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@

.venv/dev: requirements-dev.txt .venv/runtime
	$(BIN)/pip install --quiet --requirement requirements-dev.txt
	touch $@

.venv/peers: requirements-bench.txt .venv/dev
	$(BIN)/pip install --quiet --requirement requirements-bench.txt
	touch $@
