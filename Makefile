# Short names for CMake's commands. A target first installs the Debian packages that it lacks;
# `make SETUP=true` skips that.
#
#   make            build/textgraft
#   make demo       train on the bundled tickets, then classify new ones
#   make test       the tests that need no download
#   make test-hub   comparisons with PyTorch and tokenizers on real checkpoints. They go into a
#                   virtual environment, unless HUB_PYTHON names an interpreter that has them.
#                   They need Python 3.11 or later.
#   make lint       check the layout and run the static analysers. Where clang 14 is not packaged,
#                   set CLANG_VERSION; another version may lay code out differently.
#   make format     fix the layout
#   make clean

BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
SETUP ?= scripts/setup.sh
HUB_PYTHON ?= $(BUILD)/venv/hub/bin/python
export CLANG_VERSION ?= 14

MAKEFLAGS += --no-print-directory
LINT_TOOLS = $(BUILD)/venv/lint/bin
SOURCES = $(wildcard bench cli include python scripts src tests)
C_FILES = $(shell find $(SOURCES) -name '*.[ch]')
TYPED_PYTHON = $(shell find $(filter-out tests,$(SOURCES)) -name '*.py')

.PHONY: all demo test test-hub lint format clean configure-tests build-tests lint-tools
.NOTPARALLEL:

all:
	@$(SETUP) build
	cmake -S . -B $(BUILD) -DTEXTGRAFT_TESTS=OFF --log-level=WARNING
	cmake --build $(BUILD) --parallel $(JOBS)

demo: all
	$(BUILD)/textgraft train examples/tickets.csv -o $(BUILD)/tickets.tg
	$(BUILD)/textgraft predict $(BUILD)/tickets.tg examples/new_tickets.txt

configure-tests:
	@$(SETUP) build test
	cmake -S . -B $(BUILD) -DTEXTGRAFT_TESTS=ON --log-level=WARNING

build-tests: configure-tests
	cmake --build $(BUILD) --parallel $(JOBS)

test: build-tests
	cd $(BUILD) && OMP_WAIT_POLICY=passive ctest --output-on-failure --parallel $(JOBS)

test-hub: build-tests
ifeq ($(origin HUB_PYTHON),file)
	@$(SETUP) venv
	scripts/venv.sh $(BUILD)/venv/hub tests/hub/requirements.txt
endif
	TEXTGRAFT_BUILD=$(abspath $(BUILD)) $(HUB_PYTHON) -B -m unittest discover -v -s tests/hub

lint-tools:
	@$(SETUP) lint venv
	scripts/venv.sh $(BUILD)/venv/lint scripts/lint-requirements.txt

lint: configure-tests lint-tools
	@clang-format-$(CLANG_VERSION) --dry-run --Werror $(C_FILES)
	$(LINT_TOOLS)/ruff format --check $(SOURCES)
	$(LINT_TOOLS)/ruff check $(SOURCES)
	$(if $(TYPED_PYTHON),$(LINT_TOOLS)/mypy $(TYPED_PYTHON))
	run-clang-tidy-$(CLANG_VERSION) -p $(BUILD) -j $(JOBS) -quiet >$(BUILD)/clang-tidy.log 2>&1 \
	    || { grep -v -e '^clang-tidy' -e 'generated\.$$' $(BUILD)/clang-tidy.log; false; }

format: lint-tools
	@clang-format-$(CLANG_VERSION) -i $(C_FILES)
	$(LINT_TOOLS)/ruff check --select I --fix $(SOURCES)
	$(LINT_TOOLS)/ruff format $(SOURCES)

clean:
	rm -rf $(BUILD)
