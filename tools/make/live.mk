LIBRARIES += ncursesw

# The assembler reads the built-in rules, so the compiler does not list them.
$(BUILD)/user/read/state/rules.o $(BUILD)/sanitized/user/read/state/rules.o: $(wildcard user/read/state/*.rules)
