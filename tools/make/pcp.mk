# PCP is used if its libraries are there; PCP=no builds without it. Its objects are not among
# $(OBJECTS), so a static binary never has it.

ifndef PCP
PCP := $(shell $(PKG_CONFIG) --exists libpcp_import libpcp_pmda && echo yes || echo no)
endif
PCP_BUILD := $(BUILD)/pcp
AGENT := $(PCP_BUILD)/pmdalockstep $(PCP_BUILD)/pmda_lockstep.so $(PCP_BUILD)/pmns
PMDADIR ?= /var/lib/pcp/pmdas/lockstep

# A linker script with nothing in it, so that changing PCP links the program again. Under
# .SECONDARY, make would not miss it without the phony prerequisite.
$(BUILD)/lockstep: $(PCP_BUILD)/choice-$(PCP).ld
$(PCP_BUILD)/choice-$(PCP).ld: $(if $(wildcard $(PCP_BUILD)/choice-$(PCP).ld),,pcp-changed)
	@mkdir -p $(@D) && rm -f $(@D)/choice-*.ld && echo '/* PCP=$(PCP) */' >$@

.PHONY: pcp-changed pcp-agent install-pcp-agent uninstall-pcp-agent
uninstall-pcp-agent:
	rm -f $(foreach file,$(notdir $(AGENT)),"$(DESTDIR)$(PMDADIR)/$(file)")
	[ ! -d "$(DESTDIR)$(PMDADIR)" ] || rmdir --ignore-fail-on-non-empty "$(DESTDIR)$(PMDADIR)"

ifeq ($(PCP),yes)
$(BUILD)/lockstep: $(BUILD)/user/view/export/pcp/archive.o
$(BUILD)/lockstep: private LIBRARIES += libpcp_import

pcp-agent: $(AGENT)
test-programs: $(AGENT)

install-pcp-agent: $(AGENT)
	install -D -m 755 -t "$(DESTDIR)$(PMDADIR)" $(PCP_BUILD)/pmdalockstep
	install -m 644 -t "$(DESTDIR)$(PMDADIR)" $(filter-out %/pmdalockstep,$^)

AGENT_SOURCES := $(filter-out %/main.c,$(wildcard tools/pcp/*.c))
AGENT_LAYERS := base event expr parse date preset trace net read/source read/table quantity

$(PCP_BUILD)/layers.a: $(patsubst %.c,$(BUILD)/%.o,user/view/export/metrics.c \
		user/view/export/names.c $(filter $(AGENT_LAYERS:%=user/%/%),$(SOURCES)))
	@mkdir -p $(@D) && rm -f $@
	@$(AR) rcs $@ $^

AGENT_LINK = $(CC) $(CFLAGS) -fno-lto $(LDFLAGS) -o $@ $^ -Wl,--as-needed $(LDLIBS) \
	$(shell $(PKG_CONFIG) --libs libpcp_pmda)

$(PCP_BUILD)/pmdalockstep: $(BUILD)/tools/pcp/main.o \
		$(AGENT_SOURCES:%.c=$(BUILD)/%.o) $(PCP_BUILD)/layers.a
	$(AGENT_LINK)

# It has a thread, so it must outlive a dlclose().
$(PCP_BUILD)/pmda_lockstep.so: $(AGENT_SOURCES:%.c=$(BUILD)/%.o) $(PCP_BUILD)/layers.a
	$(AGENT_LINK) -shared -Wl,-z,nodelete,-z,defs

$(PCP_BUILD)/pmns: tools/pcp/pmns
	@mkdir -p $(@D)
	cp $< $@
else
pcp-agent install-pcp-agent:
	@echo "this build is without PCP; install what tools/packages/build-pcp.txt lists" >&2; exit 1
endif
