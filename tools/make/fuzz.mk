# Each tests/fuzz/NAME_fuzz.c is a libFuzzer target, built as build/fuzz/NAME_fuzz. Its seeds come
# from the script tests/fuzz/NAME.seeds, if there is one. tests/long/fuzz_test.sh runs them all.

FUZZERS := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZED_SOURCES := $(filter-out user/cli/%,$(SOURCES))
FUZZ_COMPILE = $(CLANG) -std=gnu11 -pthread $(DEFINES) $(INCLUDES) -g -O1 $(LIST_HEADERS) \
	-fsanitize=address,undefined -fno-sanitize-recover=all

$(BUILD)/fuzz/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(FUZZ_COMPILE) -fsanitize=fuzzer-no-link -c -o $@ $<

$(BUILD)/fuzz/fuzzed.a: $(FUZZED_SOURCES:%.c=$(BUILD)/fuzz/%.o)
	@rm -f $@
	@$(AR) rcs $@ $^

$(FUZZERS): $(BUILD)/fuzz/%: $(BUILD)/fuzz/tests/fuzz/%.o $(BUILD)/fuzz/fuzzed.a
	$(CLANG) -fsanitize=fuzzer,address,undefined -o $@ $^ $(LDLIBS)

.PHONY: fuzzers
fuzzers: $(FUZZERS)
