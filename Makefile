PYTHON ?= python3
BIN := .venv/bin
# Setuptools prints ten lines of advice on every editable install.
INSTALL := PYTHONWARNINGS='ignore:Editable installation' $(BIN)/pip install --quiet --constraint constraints.txt
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 8

.PHONY: demo docs docs-serve references test test-ports test-sample test-services test-downloads test-gpu lint

demo: .venv/demo
	$(BIN)/npbench run -b @quick -f @cpu --repeat 5 --label demo
	@$(BIN)/npbench plot --run demo -o heatmap.png
	@printf '%s\n' '' 'What to try next, after `source .venv/bin/activate`:' \
		'  npbench report --run demo    writes these results as one page, with the code of every port' \
		'  npbench run mine.py          races a function of your own; docs/tutorial.md takes ten minutes' \
		'  npbench list                 shows all the built-in benchmarks'

docs: .venv/docs
	$(BIN)/mkdocs build

docs-serve: .venv/docs
	$(BIN)/mkdocs serve --dev-addr 127.0.0.1:8000

references: .venv/docs
	$(BIN)/python scripts/reference_pages.py
	$(BIN)/python scripts/benchmark_page.py > docs/benchmarks.md

test: lint
	$(PYTEST)

lint: .venv/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-ports: .venv/test
	$(PYTEST) -m ports

# A part of test-ports, which the commit chooses.
test-sample: .venv/test
	NPBENCH_ONE_IN=8 $(PYTEST) -m ports

# Needs the programs that .ci/run installs.
test-services: .venv/test
	$(PYTEST) -m 'services and not gpu'

test-downloads: .venv/test
	$(BIN)/pytest -m downloads

# Uses the environment that is active: the GPU packages depend on your driver. See docs/gpu.md.
test-gpu:
	$(PYTHON) -m pytest -m gpu

$(BIN)/pip:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --upgrade pip

.venv/demo: pyproject.toml constraints.txt | $(BIN)/pip
	@echo 'Installing npbench and six frameworks into .venv. This takes a few minutes, once.'
	$(INSTALL) --editable '.[cpu]'
	touch $@

.venv/docs: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable '.[docs]'
	touch $@

.venv/test: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable '.[cpu,dev]'
	touch $@ .venv/demo .venv/docs
