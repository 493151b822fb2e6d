LIBRARIES += ncursesw

# The assembler reads the built-in rules, so the compiler does not list them.
$(BUILD)/user/state/rules.o $(BUILD)/sanitized/user/state/rules.o: user/state/builtin.rules
