# The programs that tests/vm/boot puts in a guest.

$(BUILD)/tests/vm/ticker: tests/vm/ticker.c
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) -o $@ $<

.PHONY: guest-programs
guest-programs: $(BUILD)/lockstep $(BUILD)/tests/vm/ticker
test-programs: guest-programs
