# The linters, over the source, the tests and the tools.

C_FILES := $(shell find bpf vmlinux user tests tools -name '*.[ch]')
SHELL_FILES = .ci/run $(shell grep -rlE '^.!/bin/(ba)?sh|^. shellcheck shell=' tests tools)
PYTHON_FILES = $(shell find tests tools -name '*.py')
TIDY_STAMPS := $(patsubst %.c,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))
TIDY_FLAGS = -std=gnu11 $(DEFINES) $(INCLUDES)

.PHONY: lint lint-format lint-tidy lint-python lint-shell lint-layers format
lint: lint-format lint-tidy lint-python lint-shell lint-layers

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

lint-tidy: $(TIDY_STAMPS)

$(BUILD)/tidy/bpf/%.ok: TIDY_FLAGS = $(BPF_FLAGS)
$(BUILD)/tidy/tools/bench/witness.bpf.ok: TIDY_FLAGS = $(WITNESS_FLAGS)
$(BUILD)/tidy/%.ok: %.c .clang-tidy | $(GENERATED)
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(TIDY_FLAGS) >$@.log 2>&1 || { cat $@.log; exit 1; }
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
