# `sudo make bench`; tools/bench/run says what QUICK, ROUNDS and OUT do. PARTS chooses among its parts.

BENCH_PROGRAMS := $(addprefix $(BUILD)/tools/bench/,plain bystander witness)
WITNESS_FLAGS = $(BPF_FLAGS) -idirafter /usr/include/$(shell $(CC) -print-multiarch)

$(BENCH_PROGRAMS): $(BUILD)/%: %.c
	@mkdir -p $(@D)
	$(COMPILE) -o $@ $< $(if $(filter %/witness,$@),$(shell $(PKG_CONFIG) --libs libbpf))

$(BUILD)/tools/bench/witness.bpf.o: tools/bench/witness.bpf.c tools/bench/witness.h
	@mkdir -p $(@D)
	$(CLANG) $(WITNESS_FLAGS) -Wall -Wextra -Werror -Wno-unused-parameter -c -o $@ $<

test-programs bench: $(BENCH_PROGRAMS) $(BUILD)/tools/bench/witness.bpf.o

.PHONY: bench
bench: all helpers $(BUILD)/tools/bench/make_run
	@BUILD=$(BUILD) tools/bench/run $(PARTS)
