# Writes made-up runs of any length, for tools/bench/table and for tests.

$(BUILD)/tools/bench/make_run: $(BUILD)/tools/bench/make_run.o $(BUILD)/tested.a
	$(CC) -fno-lto -o $@ $^ $(LDLIBS)

test-programs: $(BUILD)/tools/bench/make_run
