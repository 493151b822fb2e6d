# Each *_test.c under tests/unit and tests/sim is a cmocka program, built plain and under ASan and
# UBSan. The other C files there are shared by those programs. Each tests/helpers/*.c is a program
# of its own that links nothing of lockstep's.

SANITIZE := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
TEST_FILES := $(sort $(shell find tests/unit tests/sim -name '*.c'))
TEST_SOURCES := $(filter %_test.c,$(TEST_FILES))
TESTED_SOURCES := $(filter-out user/cli/% %_test.c,$(SOURCES) $(TEST_FILES))
UNIT_TESTS := $(TEST_SOURCES:%.c=$(BUILD)/%) $(TEST_SOURCES:%.c=$(BUILD)/sanitized/%)
HELPERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/helpers/*.c))

$(BUILD)/sanitized/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(COMPILE) $(SANITIZE) -c -o $@ $<

$(BUILD)/tested.a: $(TESTED_SOURCES:%.c=$(BUILD)/%.o)
$(BUILD)/sanitized/tested.a: $(TESTED_SOURCES:%.c=$(BUILD)/sanitized/%.o)
$(BUILD)/tested.a $(BUILD)/sanitized/tested.a:
	@rm -f $@
	@$(AR) rcs $@ $^

$(BUILD)/tests/%_test: $(BUILD)/tests/%_test.o $(BUILD)/tested.a
	$(CC) -fno-lto -o $@ $^ $(LDLIBS) -lcmocka

$(BUILD)/sanitized/tests/%_test: $(BUILD)/sanitized/tests/%_test.o $(BUILD)/sanitized/tested.a
	$(CC) $(SANITIZE) -o $@ $^ $(LDLIBS) -lcmocka

# lockstep under ThreadSanitizer, for tests/e2e/threads_test.sh. It builds fastest unoptimized.
$(BUILD)/threads/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(COMPILE) -O0 -g1 -fsanitize=thread -c -o $@ $<

$(BUILD)/threads/lockstep: $(SOURCES:%.c=$(BUILD)/threads/%.o)
	$(CC) -fsanitize=thread -o $@ $^ $(LDLIBS)

$(HELPERS): $(BUILD)/%: %.c
	@mkdir -p $(@D)
	$(COMPILE) -o $@ $< $(HELPER_LIBS) -lm

.PHONY: helpers test-programs test test-unit test-long
helpers: $(HELPERS)
test-programs: $(BUILD)/lockstep $(BUILD)/threads/lockstep $(UNIT_TESTS) $(HELPERS)

# The slowest start first, and the unit tests fill the end, so that no CPU is left waiting.
SLOWEST := $(patsubst %,tests/e2e/%_test.sh,vm kinds recipes)
test: test-programs
	@BUILD=$(BUILD) tests/run $(SLOWEST) \
		$(filter-out $(SLOWEST),$(sort $(wildcard tests/e2e/*_test.sh))) $(UNIT_TESTS)

test-unit: $(UNIT_TESTS)
	@BUILD=$(BUILD) tests/run $^

# These run one at a time, so the longest go last, and a failure in the others shows early.
LONGEST := $(patsubst %,tests/long/%_test.sh,install distributions vm lint readme fuzz)
test-long: test-programs
	@BUILD=$(BUILD) tests/run $(filter-out $(LONGEST),$(sort $(wildcard tests/long/*_test.sh))) \
		$(LONGEST)
