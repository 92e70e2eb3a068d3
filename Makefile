# A thin layer over CMake. `make help` lists the targets.
BUILD ?= build
VENV ?= .venv
PREFIX ?= /usr/local
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
CMAKE_FLAGS ?=
BENCHMARKS ?= cpu_resize cpu_steps scans files growth
MAKEFLAGS += --no-print-directory

.PHONY: all demo install test tools windows wheels bench check clean help
.NOTPARALLEL:

all: ## build the libraries and the command, build/trilobe
	@scripts/install-packages build
	@cmake -S . -B $(BUILD) $(CMAKE_FLAGS) --log-level=WARNING >/dev/null
	@cmake --build $(BUILD) --parallel $(JOBS) \
		--target trilobe trilobe_static trilobe_command trilobe_manual draw_sample

demo: all ## resize a sample picture
	@$(BUILD)/draw_sample $(BUILD)/sample.png
	$(BUILD)/trilobe $(BUILD)/sample.png -o $(BUILD)/demo.png --resize 1920x1080 --timings
	@$(BUILD)/trilobe $(BUILD)/sample.png -o $(BUILD)/demo.png --resize 1920x1080 --explain | grep '^device'
	@echo "The result is $(BUILD)/demo.png. Next, try $(BUILD)/trilobe --help"

install: all ## install them under PREFIX, with the header, manual page and completion
	cmake --install $(BUILD) --prefix "$(PREFIX)"

test: $(VENV)/tests-installed ## run the C and Python tests on every device that is present
	@scripts/install-packages build test
	@cmake -S . -B $(BUILD) $(CMAKE_FLAGS) --log-level=WARNING >/dev/null
	@cmake --build $(BUILD) --parallel $(JOBS)
	@status=0; \
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure || status=1; \
	for suite in tests/python tests/package; do \
		TRILOBE_BUILD=$(BUILD) $(VENV)/bin/pytest -q --numprocesses $(JOBS) $$suite || status=1; \
	done; \
	PYTHONPATH=$(VENV)/pillow12 TRILOBE_BUILD=$(BUILD) $(VENV)/bin/pytest -q --numprocesses $(JOBS) \
		tests/python/test_resize_pillow.py || status=1; \
	exit $$status

$(VENV)/tests-installed: tests/requirements.txt
	@scripts/install-packages test
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --upgrade -r $<
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --upgrade --target $(VENV)/pillow12 \
		pillow==12.3.0
	@touch $@

tools: $(VENV)/tests-installed ## install the linters and the other tools of .ci/checks
	@scripts/install-packages check
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r .ci/requirements.txt

windows: ## cross-build build-windows/trilobe.exe, and a zip and a wheel of it in dist
	@scripts/cross-build windows
	@build-tools/bin/python scripts/pack.py windows dist

wheels: ## build wheels for Linux on x86-64 and AArch64, and a source package, in dist
	@scripts/cross-build linux-x86_64
	@scripts/cross-build linux-aarch64
	@for target in linux-x86_64 linux-aarch64 source; do \
		build-tools/bin/python scripts/pack.py $$target dist || exit; \
	done

bench: all $(VENV)/tests-installed ## install the peers, and run the benchmarks for the CPU
	@scripts/install-packages bench
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r bench/requirements.txt
	[ -d $(VENV)/pillow-simd ] || [ "$$(uname -m)" != x86_64 ] || CC="cc -mavx2" $(VENV)/bin/pip \
		install --quiet --disable-pip-version-check --target $(VENV)/pillow-simd pillow-simd
	@cmake --build $(BUILD) --parallel $(JOBS) --target trilobe_python
	@for name in $(BENCHMARKS); do \
		PILLOW_SIMD=$(VENV)/pillow-simd TRILOBE_BUILD=$(BUILD) $(VENV)/bin/python bench/$$name.py || exit; \
	done

check: ## run all that CI does: the tests, linters, sanitizers and packaging
	.ci/run

clean: ## remove what was built
	rm -rf $(BUILD) build-ci build-tools build-windows build-linux-* build-macos dist

help:
	@sed -n 's/^\([a-z]*\):.*## /make \1\t/p' Makefile
