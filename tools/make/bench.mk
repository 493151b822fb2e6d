# `sudo make bench`; tools/bench/run says what QUICK, ROUNDS and OUT do. PARTS chooses among its parts.

$(BUILD)/tools/bench/plain: tools/bench/plain.c
	@mkdir -p $(@D)
	$(COMPILE) -o $@ $<

test-programs: $(BUILD)/tools/bench/plain

.PHONY: bench
bench: all helpers $(BUILD)/tools/bench/plain $(BUILD)/tools/bench/make_run
	@BUILD=$(BUILD) tools/bench/run $(PARTS)
