# The commands that people run. Each sets up what it needs and then calls make again, because make
# looks for .deps as it starts.
#
#   JOBS=n        compilers and linters at a time; by default one per core
#   TEST_JOBS=n   test files at a time; they mostly wait

JOBS ?= $(shell nproc)
TEST_JOBS ?= 4
AGAIN = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))
PYTHON := .deps/py/bin/python

$(call program,demo/broker,scripts/demo/broker.c,,rdkafka)

.PHONY: demo test test-long test-programs integration chaos lint check bench compile_commands.json

demo: ## Install what is missing, build, and run a pipeline on an embedded broker
	@scripts/setup build
	@$(MAKE) $(AGAIN) all $(BUILD)/demo/broker
	@scripts/demo/run $(BUILD)

test: ## Run the unit tests under sanitizers, then the integration tests; T=name picks some
	@scripts/setup test
	@$(MAKE) $(AGAIN) SAN=$(or $(SAN),address$(comma)undefined) unit
	@$(MAKE) $(AGAIN) integration

# A rules.mk adds to TEST_PROGRAMS what only the integration tests need built.
# pytest exits with 5 when nothing matches, as when T names a unit test.
test-programs: all $(BUILD)/demo/broker $(TEST_PROGRAMS) ## Build what the integration tests run
integration: test-programs ## Run only the integration tests, on a real broker
	@MAKEFLAGS= CULVERT_BUILD=$(BUILD) $(PYTHON) -m pytest -q --durations=10 \
		-m '$(or $(MARKED),not long)$(if $(SAN), and not release)' \
		$(if $(T),-k '$(T)' || [ $$? = 5 ],-n $(TEST_JOBS) --dist loadfile)

test-long: ## Run what takes hours: the long tests, the sanitized suites, chaos and fuzzing
	@scripts/setup test fuzz
	@$(MAKE) $(AGAIN) integration MARKED=long
	@$(MAKE) $(AGAIN) integration SAN=address,undefined
	@$(MAKE) $(AGAIN) integration SAN=thread
	@$(MAKE) $(AGAIN) chaos
	@$(MAKE) --no-print-directory SECONDS=600 $(FUZZ_TARGETS)

chaos: ## Strike pipelines with 1,000 faults, and count what is lost; ARGS=--help lists the options
	@scripts/setup test
	@$(MAKE) $(AGAIN) test-programs
	@CULVERT_BUILD=$(BUILD) PYTHONPATH=tests/integration $(PYTHON) -u -m chaos $(ARGS)

lint: ## Check formatting, and run clang-tidy, shellcheck, ruff and mypy
	@scripts/setup lint
	@MAKEFLAGS= JOBS=$(JOBS) scripts/lint

check: ## Run what CI runs: the tests with warnings as errors, and the linters
	@$(MAKE) --no-print-directory WERROR=1 test
	@$(MAKE) --no-print-directory docs-check lint

bench: ## Compare with Java Connect, in about ten minutes; ARGS=--help lists the options
	@scripts/setup test
	@$(MAKE) $(AGAIN) all $(BENCH_PARTS)
	@CULVERT_BUILD=$(BUILD) PYTHONPATH=tests/integration $(PYTHON) tests/bench/bench.py $(ARGS)

# clang needs backtrace.h from gcc's own headers, and cannot use the others there.
$(BUILD)/include/backtrace.h:
	@mkdir -p $(@D) && ln -sf "$$(gcc -print-file-name=include/backtrace.h)" $@

compile_entry = {"directory": "$(CURDIR)", "file": "$(1)", "command": "$(if $(filter %.c,$(1)),cc \
	$(CFLAGS),c++ $(CXXFLAGS)) $(CPPFLAGS) -isystem $(BUILD)/include -c $(1)"}
compile_commands.json: $(BUILD)/include/backtrace.h ## Describe the build for editors and clang-tidy
	@$(file >$@,[$(subst } {,}$(comma) {,$(foreach source,$(shell git ls-files --cached --others \
		--exclude-standard '*.c' '*.cpp'),$(call compile_entry,$(source))))])
