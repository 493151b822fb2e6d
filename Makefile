# Builds build/lockstep. The targets for tests, linters and the rest are in tools/make/.

VERSION := 0.2.0
BUILD ?= build
ARCH ?= $(shell uname -m)
CLANG ?= clang
BPFTOOL ?= $(firstword $(wildcard /usr/sbin/bpftool) bpftool)
PKG_CONFIG ?= pkg-config

LIBRARIES := libbpf libdw libelf libdeflate jansson libseccomp
CFLAGS ?= -O2 -g
# Symbols are bound at the start, so that the timing thread never waits for the dynamic linker.
LDFLAGS ?= -Wl,-z,relro,-z,now
WERROR ?= -Werror
# The objects keep their machine code too, so that the tests link quickly without it.
LTO ?= $(if $(findstring clang,$(CC)),,-flto=auto -ffat-lto-objects)
# clang counts enums as unsigned, and minds a short initializer and a variable kept for its cleanup.
CLANG_QUIET := -Wno-sign-conversion -Wno-missing-field-initializers -Wno-unused-variable
WARNINGS := -Wall -Wextra -Wconversion $(WERROR) $(if $(findstring clang,$(CC)),$(CLANG_QUIET))
DEFINES := -D_GNU_SOURCE -DLOCKSTEP_VERSION='"$(VERSION)"'
INCLUDES := -Iuser -Ibpf -Itests -isystem $(BUILD)/generated
# The lists of headers must hold whether BUILD is next given as a relative or an absolute path.
LIST_HEADERS = -MMD -MP -MT '$$(BUILD)/$(@:$(BUILD)/%=%)'
COMPILE = $(CC) -std=gnu11 -pthread $(WARNINGS) $(DEFINES) $(INCLUDES) $(CPPFLAGS) $(CFLAGS) $(LIST_HEADERS)
LDLIBS = $(shell $(PKG_CONFIG) --libs $(LIBRARIES)) -liberty -pthread -ldl -lm -lutil

# What needs PCP is in a folder of that name, and tools/make/pcp.mk adds it.
SOURCES := $(sort $(shell find user -name pcp -prune -o -name "*.c" -print))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
# Headers that a tool writes, and that the compiler and the linter both need.
GENERATED := $(patsubst bpf/%.bpf.c,$(BUILD)/generated/%.skel.h,$(wildcard bpf/*.bpf.c))

.PHONY: all clean
.DELETE_ON_ERROR:
.SECONDARY:
all: $(BUILD)/lockstep

include $(sort $(wildcard tools/make/*.mk))

$(BUILD)/lockstep: $(OBJECTS)
	$(CC) $(CFLAGS) $(LTO) $(LDFLAGS) -o $@ $^ $(LDLIBS)

# Every stored value passes through these, in calls so small that inlining them saves a tenth.
$(filter $(patsubst %,$(BUILD)/user/%,parse/% read/source/% read/table/% event/% trace/% \
	dataset/scan.o dataset/fill.o base/buffer.o preset/sysstat% preset/perf%),$(OBJECTS)): INLINED = $(LTO)

# These also go into the PCP agent, a shared object that must not export our names into pmcd.
$(BUILD)/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(COMPILE) $(INLINED) -fPIC -fno-plt -fvisibility=hidden -c -o $@ $<

# The instruction set is named because a newer clang picks atomics that need Linux 5.12.
BPF_FLAGS = -target bpf -mcpu=v1 -O2 -g -Ibpf -Ivmlinux \
	-D__TARGET_ARCH_$(if $(filter aarch64 arm64,$(ARCH)),arm64,x86)

$(BUILD)/bpf/%.bpf.o: bpf/%.bpf.c $(wildcard bpf/*.h vmlinux/*.h)
	@mkdir -p $(@D)
	$(CLANG) $(BPF_FLAGS) -Wall -Wextra -Werror -Wno-unused-parameter -c -o $@.debug $<
	$(BPFTOOL) gen object $@ $@.debug

$(BUILD)/generated/%.skel.h: $(BUILD)/bpf/%.bpf.o
	@mkdir -p $(@D)
	$(BPFTOOL) gen skeleton $< name $*_bpf >$@

# The compiler's dependency lists leave out system headers, as which the skeleton counts.
$(foreach kind,/ /sanitized/ /threads/ /fuzz/,$(BUILD)$(kind)user/control/observe/ebpf.o \
	$(BUILD)$(kind)user/tasks/probe.o): $(GENERATED)

clean:
	rm -rf $(BUILD)

# Only the compiler's own lists: build/ also holds unpacked packages, and builds of other kinds.
FOREIGN := apt arm64 deb duckdb kernels pcp-programs rpm sysroots unpacked
-include $(shell find $(BUILD)/ $(FOREIGN:%=-path $(BUILD)/% -prune -o) -type f -name '*.d' -print 2>/dev/null)
