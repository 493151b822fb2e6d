# The linters, over the source, the tests and the tools.

C_FILES := $(shell find bpf vmlinux user tests tools -name '*.[ch]')
SHELL_FILES = .ci/run $(shell grep -rlE '^.!/bin/(ba)?sh|^. shellcheck shell=' tests tools)
PYTHON_FILES = $(shell find tests tools -name '*.py')
# How many states the static analyzer explores in a function. Its own default, 225000, takes ten
# minutes, so that is left to tests/long/lint_test.sh.
ANALYZER_NODES ?= 10000
TIDY := $(BUILD)/tidy/$(ANALYZER_NODES)
TIDY_STAMPS := $(patsubst %.c,$(TIDY)/%.ok,$(filter %.c,$(C_FILES)))
# With clang's own warnings, which would otherwise show only in the cross build.
TIDY_FLAGS = -std=gnu11 -Wall -Wextra -Wconversion $(CLANG_QUIET) $(DEFINES) $(INCLUDES)

.PHONY: lint lint-format lint-tidy lint-python lint-shell lint-layers format
lint: lint-format lint-tidy lint-python lint-shell lint-layers

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

lint-tidy: $(TIDY_STAMPS)

$(TIDY)/bpf/%.ok: TIDY_FLAGS = $(BPF_FLAGS)
$(TIDY)/tools/bench/witness.bpf.ok: TIDY_FLAGS = $(WITNESS_FLAGS)
$(TIDY)/%.ok: %.c .clang-tidy | $(GENERATED)
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(TIDY_FLAGS) -Xclang -analyzer-config \
		-Xclang max-nodes=$(ANALYZER_NODES) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@$(CLANG) $(TIDY_FLAGS) -MM -MP -MT $@ -MF $@.d $<
	@touch $@

lint-python:
	@flake8 --max-line-length 100 $(PYTHON_FILES)
	@mypy --no-error-summary --ignore-missing-imports --cache-dir $(BUILD)/mypy $(PYTHON_FILES)

lint-shell:
	@shellcheck -x $(SHELL_FILES)

lint-layers:
	@tools/check-layers

format:
	clang-format -i $(C_FILES)
