# Needs only Python 3.11 or later, git and make. The first target you run sets up .venv.
#
#   make audit       audits REPOS="URL PATH ...", else tfaudit.toml, else the example organisation
#   make quarterly   writes the governance report for QUARTER=2026Q4, by default this quarter
#   make test        runs the tests
#   make lint        checks style, types and the order of imports, in Python and SQL
#   make oracle      compares predicted plans with those of terraform or tofu, on the PATH
#   make bench       measures speed on CLONES=DIR, else on generated code (docs/performance.md)
#   make docs        rewrites docs/tables.md and reports/sample/
#   make pin         rewrites constraints.txt with the newest versions that pyproject.toml allows
#   make provider-facts PLUGINS=DIR   regenerates the provider catalogue (tools/provider_facts/)
#
# ARGS="..." passes further options to tfaudit or pytest.

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
QUARTER ?= $(shell echo $$(date -u +%Y)Q$$(( (1$$(date -u +%m) - 98) / 3 )))

.PHONY: audit quarterly test lint oracle bench docs pin provider-facts

audit: $(VENV)/.installed
ifeq ($(strip $(REPOS))$(wildcard tfaudit.toml),)
	$(BIN)/tfaudit demo $(ARGS)
else
	$(BIN)/tfaudit run $(REPOS) $(ARGS)
endif

quarterly: $(VENV)/.installed
	$(BIN)/tfaudit report --quarter $(QUARTER) $(ARGS)

test: $(VENV)/.installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist worksteal $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-logo
	$(BIN)/mypy --strict
	$(BIN)/sqruff lint sql

docs: $(VENV)/.installed
	$(BIN)/python -m tools.table_reference
	$(BIN)/python -m tools.sample_reports

oracle: $(VENV)/.installed
	$(BIN)/python -m tools.oracle $(ARGS)

bench: $(VENV)/.installed
	$(BIN)/python -m tools.bench $(CLONES) $(ARGS)

pin:
	$(PYTHON) -m venv --clear $(VENV)
	$(BIN)/python -m pip install --quiet -e '.[dev]'
	$(BIN)/python -m pip list --format freeze --exclude-editable \
		--exclude pip --exclude setuptools > constraints.txt

provider-facts: | $(BIN)/pip
	$(if $(PLUGINS),,$(error set PLUGINS to the folder of providers; see tools/provider_facts/__init__.py))
	$(INSTALL) -e '.[provider-facts]'
	$(BIN)/python -m tools.provider_facts --plugins $(PLUGINS) $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "tfaudit needs Python 3.11 or later: try make PYTHON=python3.12" >&2; exit 2; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) -e .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) -e '.[dev]'
	@touch $@ $(VENV)/.installed
