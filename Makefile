PRESET ?= scene-quick
RUN ?= runs/$(PRESET)
PROCESSES ?= 1
PYTHON ?= python3

BIN := .venv/bin
READY := .venv/.ready
LOWEST := .venv/lowest
STAGE = $(if $(DATA),"$(DATA)") --preset $(PRESET) --run "$(RUN)" $(ARGS)
FOLDERS := core data video mechanics query adapter eval report physlang pipeline web cli checkpoints

# Without --multi_gpu, accelerate starts one process whatever it is asked for, even where there is no GPU.
ifeq ($(PROCESSES),1)
LAUNCH := $(BIN)/physicsformer
else
LAUNCH := GLOO_SOCKET_IFNAME=$(if $(filter Darwin,$(shell uname)),lo0,lo) $(BIN)/accelerate launch --multi_gpu \
    --num_processes $(PROCESSES) --num_machines 1 --main_process_port 0 --mixed_precision no --dynamo_backend no \
    -m physicsformer.cli
endif

.PHONY: run simulate pretrain align eval-heldout ablate report physlang bench serve setup test verify lowest lint
.NOTPARALLEL:

run align: $(READY)
	$(LAUNCH) $@ $(STAGE)

simulate pretrain: override DATA :=
simulate pretrain: $(READY)
	$(LAUNCH) $@ $(STAGE)

eval-heldout: $(READY)
	$(LAUNCH) eval $(STAGE) --split heldout --route prefix

ablate report: $(READY)
	$(BIN)/physicsformer $@ $(STAGE)

# Its models are small, so each process trains whole ones. Unless PROCESSES is given, there is one for each core.
physlang: override DATA :=
physlang: PRESET = quick
physlang: $(READY)
	$(BIN)/physicsformer $@ $(STAGE) $(if $(filter-out file,$(origin PROCESSES)),--processes $(PROCESSES))

# The last release, where the git history has it, is the baseline for ask and predict.
RELEASE = $(if $(shell git rev-parse --quiet --verify '81891eb^{commit}' 2>/dev/null),.venv/releases/81891eb)

bench: $(READY) $(RELEASE)
	$(BIN)/pip install --quiet --no-build-isolation --constraint constraints.txt --editable '.[bench]'
	$(BIN)/physicsformer bench $(if $(DATA),"$(DATA)") $(if $(RELEASE),--release $(RELEASE)) $(ARGS)

.venv/releases/%: | $(READY)
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --target $@ "git+file://$(CURDIR)@$*"

serve: $(READY)
	$(BIN)/physicsformer serve $(ARGS)

test: $(READY)
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal $(ARGS)

verify: $(READY)
	OMP_NUM_THREADS=1 $(BIN)/pytest -m verify -rsP --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)
	$(if $(ARGS),,$(MAKE) lowest)

# The default tests, in an environment of its own that has the lowest version of each library that setup.cfg allows.
lowest: $(LOWEST)/.ready
	NUMBA_CACHE_DIR="$(abspath $(LOWEST))/compiled" $(MAKE) test BIN=$(LOWEST)/bin

$(LOWEST)/.ready: setup.cfg | $(READY)
	$(PYTHON) -m venv --clear $(LOWEST)
	sed -nE 's/^ +([A-Za-z0-9_-]+)>=([0-9.]+).*/\1==\2/p' setup.cfg | sort -u > $(LOWEST)/constraints.txt
	$(LOWEST)/bin/pip install --quiet --no-compile --constraint $(LOWEST)/constraints.txt --editable '.[dev]'
	@touch $@

# Type checkers cannot follow setup.cfg's package_dir, so they get the installed layout as a folder of links.
lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@rm -rf .typing && mkdir -p .typing/physicsformer
	@for path in physicsformer/* $(FOLDERS); do ln -s "../../$$path" .typing/physicsformer/; done
	cd .typing && ../$(BIN)/mypy --config-file ../pyproject.toml --cache-dir ../.mypy_cache -p physicsformer

setup: $(READY)

$(READY): setup.cfg constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: pass PYTHON=...")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || { echo "Python's venv is missing: apt-get install python3-venv"; exit 1; }
	@$(PYTHON) -c 'import ctypes.util, sys; sys.platform != "linux" or ctypes.util.find_library("X11") \
	    or print("warning: simulating needs the system library libX11: apt-get install libx11-6")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet $(PIP_FLAGS) --constraint constraints.txt --editable '.[dev]'
	@touch $@
