PRESET ?= quick
RUN ?= runs/$(PRESET)
PYTHON ?= python3

BIN := .venv/bin
READY := .venv/.ready
STAGE = --preset $(PRESET) --run "$(RUN)" $(ARGS)
FOLDERS := core data adapter eval report pipeline cli checkpoints

.PHONY: run simulate pretrain align eval-heldout setup test verify lint
.NOTPARALLEL:

run simulate pretrain align: $(READY)
	$(BIN)/physicsformer $@ $(STAGE)$(if $(DATA),$(error only eval-heldout takes DATA: training is on simulated scenes))

eval-heldout: $(READY)
	$(BIN)/physicsformer eval $(if $(DATA),"$(DATA)") --split heldout $(STAGE)

test: $(READY)
	$(BIN)/pytest $(ARGS)

verify: $(READY)
	$(BIN)/pytest -m verify -rsP $(ARGS)

# Type checkers cannot follow setup.cfg's package_dir, so they get the installed layout as a folder of links.
lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@rm -rf .typing && mkdir -p .typing/physicsformer
	@for path in physicsformer/*.py $(FOLDERS); do ln -s "../../$$path" .typing/physicsformer/; done
	cd .typing && ../$(BIN)/mypy --config-file ../pyproject.toml --cache-dir ../.mypy_cache -p physicsformer

setup: $(READY)

$(READY): setup.cfg constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: pass PYTHON=...")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || { echo "Python's venv is missing: apt-get install python3-venv"; exit 1; }
	@$(PYTHON) -c 'import ctypes.util, sys; sys.platform != "linux" or ctypes.util.find_library("X11") \
	    or print("warning: simulating needs the system library libX11: apt-get install libx11-6")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@
