# The programs that tests/vm/boot puts in a guest.

$(BUILD)/tests/vm/ticker: tests/vm/ticker.c
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) -o $@ $<

$(BUILD)/tests/vm/hot: tests/e2e/hot.c
	@mkdir -p $(@D)
	$(COMPILE) -fomit-frame-pointer $(LDFLAGS) -o $@ $<

.PHONY: guest-programs
guest-programs: $(BUILD)/lockstep $(BUILD)/tests/vm/ticker $(BUILD)/tests/vm/hot
test-programs: guest-programs
