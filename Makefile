# Short names for CMake's commands. A target first installs the Debian packages that it lacks;
# `make SETUP=true` skips that.
#
#   make            build/textgraft
#   make demo       train on the bundled tickets, then classify new ones
#   make cuda       the same, and the back end for --device cuda; it needs nvcc. Later targets
#                   keep it, except deb and wheel.
#   make install    the command, libraries, header, manual page and completion, under PREFIX
#                   (/usr/local) and DESTDIR
#   make deb        the same files as a Debian package, in dist/
#   make wheel      the Python package with the libraries that it needs, in dist/
#   make test       the tests that need no download
#   make test-packages
#                   installs each package and uses it: Python, Spark, C and the tutorial. It needs
#                   PyPI and Python 3.11 or later, and root to try the Debian package.
#   make test-hub   comparisons with PyTorch and tokenizers on real checkpoints. They go into a
#                   virtual environment, unless HUB_PYTHON names an interpreter that has them.
#                   They need Python 3.11 or later.
#   make gpu-check  check the CUDA back end on a GPU, and time it beside PyTorch, which GPU_PYTHON
#                   must have. GPU_FLAGS go to `python3 -m bench.speed.gpu`.
#   make gpu-bundle the same check as one archive in dist/, for a host that cannot build it
#   make lint       check the layout and run the static analysers. Where clang 14 is not packaged,
#                   set CLANG_VERSION; another version may lay code out differently.
#   make format     fix the layout
#   make clean

BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
SETUP ?= scripts/setup.sh
HUB_PYTHON ?= $(BUILD)/venv/hub/bin/python
GPU_PYTHON ?= python3
export CLANG_VERSION ?= 14

MAKEFLAGS += --no-print-directory
LINT_TOOLS = $(BUILD)/venv/lint/bin
WHEEL_TOOLS = $(abspath $(BUILD)/venv/wheel/bin)
TEST_PYTHON = $(BUILD)/venv/python/bin/python
TEST_ENV = TEXTGRAFT_BUILD=$(abspath $(BUILD)) PYTHONPATH=$(abspath tests/command)
SOURCES = bench cli examples include packaging python src tests
C_FILES = $(shell find $(SOURCES) -name '*.[ch]' -o -name '*.cu' -o -name '*.cuh' -o -name '*.cpp')
TYPED_PYTHON = $(shell find $(filter-out tests,$(SOURCES)) -name '*.py' -o -name '*.pyi')

.PHONY: all demo cuda install deb wheel test test-packages test-hub lint format clean
.PHONY: gpu-check gpu-bundle
.PHONY: install-files configure-tests build-tests lint-tools test-packages-tools test-hub-tools
.NOTPARALLEL:

all:
	@$(SETUP) build
	cmake -S . -B $(BUILD) -DTEXTGRAFT_TESTS=OFF --log-level=WARNING
	cmake --build $(BUILD) --parallel $(JOBS)

demo: all
	$(BUILD)/textgraft train examples/tickets.csv -o $(BUILD)/tickets.tg
	$(BUILD)/textgraft predict $(BUILD)/tickets.tg examples/new_tickets.txt

cuda: all
	cmake -S . -B $(BUILD) -DTEXTGRAFT_CUDA=ON --log-level=WARNING
	cmake --build $(BUILD) --parallel $(JOBS)

# Files that sudo left to root in the build folder would stop the owner's next make.
install:
	@$(MAKE) install-files; status=$$?; \
	    if [ -n "$$SUDO_USER" ] && [ "$$(id -u)" = 0 ]; then chown -R --reference=. $(BUILD); fi; \
	    exit $$status

install-files: all
	@$(SETUP) install
	cmake -S . -B $(BUILD) -DCMAKE_INSTALL_PREFIX=$(abspath $(PREFIX)) --log-level=WARNING
	cmake --build $(BUILD) --parallel $(JOBS)
	DESTDIR=$(DESTDIR) cmake --install $(BUILD)
	@cp $(BUILD)/install_manifest.txt $(BUILD)/installed.txt # make deb writes over the first
	@if [ -z "$(DESTDIR)" ] && [ -w /etc/ld.so.cache ]; then /sbin/ldconfig; fi

deb: all
	@$(SETUP) install deb
	cmake -S . -B $(BUILD) -DCMAKE_INSTALL_PREFIX=/usr -DTEXTGRAFT_CUDA=OFF --log-level=WARNING
	cpack --config $(BUILD)/CPackConfig.cmake -B $(BUILD)/deb
	mkdir -p dist && mv $(BUILD)/deb/*.deb dist/

wheel:
	@$(SETUP) build python venv
	scripts/venv.sh $(BUILD)/venv/wheel packaging/requirements.txt
	rm -rf $(BUILD)/wheel dist/*.whl
	SKBUILD_BUILD_DIR=$(BUILD)-wheel CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) \
	    $(WHEEL_TOOLS)/python -m pip wheel --no-deps --wheel-dir $(BUILD)/wheel .
	PATH="$(WHEEL_TOOLS):$$PATH" python packaging/repair_wheel.py $(BUILD)/wheel/*.whl dist

configure-tests:
	@$(SETUP) build test
	cmake -S . -B $(BUILD) -DTEXTGRAFT_TESTS=ON --log-level=WARNING

build-tests: configure-tests
	cmake --build $(BUILD) --parallel $(JOBS)

test: build-tests
	cd $(BUILD) && OMP_WAIT_POLICY=passive ctest --output-on-failure --parallel $(JOBS)

test-packages-tools:
	@$(SETUP) test_packages venv
	scripts/venv.sh $(BUILD)/venv/python tests/python/requirements.txt

test-packages: build-tests deb wheel test-packages-tools
	$(TEST_PYTHON) -m pip install --quiet --force-reinstall --no-deps dist/*.whl
	$(TEST_ENV) $(TEST_PYTHON) -B -m unittest discover -s tests/python
	$(TEST_ENV) $(TEST_PYTHON) -B -m unittest discover -s tests/packages

test-hub-tools:
ifeq ($(origin HUB_PYTHON),file)
	@$(SETUP) venv
	scripts/venv.sh $(BUILD)/venv/hub tests/hub/requirements.txt
endif

test-hub: build-tests wheel test-hub-tools
	TEXTGRAFT_BUILD=$(abspath $(BUILD)) $(HUB_PYTHON) -B -m unittest discover -v -s tests/hub

gpu-check: cuda build-tests
	$(GPU_PYTHON) -B -m bench.speed.gpu --build $(BUILD) $(GPU_FLAGS)

gpu-bundle: cuda build-tests
	python3 -B -m bench.speed.gpu.bundle $(BUILD) dist/textgraft-gpu-check.tar.gz

lint-tools:
	@$(SETUP) lint venv
	scripts/venv.sh $(BUILD)/venv/lint scripts/lint-requirements.txt

lint: configure-tests lint-tools
	@$(SETUP) python
	cmake -S . -B $(BUILD) -DTEXTGRAFT_PYTHON=ON --log-level=WARNING
	@clang-format-$(CLANG_VERSION) --dry-run --Werror $(C_FILES)
	$(LINT_TOOLS)/ruff format --check $(SOURCES)
	$(LINT_TOOLS)/ruff check $(SOURCES)
	$(LINT_TOOLS)/mypy $(TYPED_PYTHON)
	run-clang-tidy-$(CLANG_VERSION) -p $(BUILD) -j $(JOBS) -quiet >$(BUILD)/clang-tidy.log 2>&1 \
	    || { grep -v -e '^clang-tidy' -e 'generated\.$$' $(BUILD)/clang-tidy.log; false; }

format: lint-tools
	@clang-format-$(CLANG_VERSION) -i $(C_FILES)
	$(LINT_TOOLS)/ruff check --select I --fix $(SOURCES)
	$(LINT_TOOLS)/ruff format $(SOURCES)

clean:
	rm -rf $(BUILD) $(BUILD)-wheel dist
