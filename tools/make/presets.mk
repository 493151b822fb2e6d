# The presets that are shipped as files go into the binary, so that a static one has them too.

LIBRARIES += libpcre2-8
SHIPPED_FILES := $(sort $(wildcard user/preset/shipped/*.ini))
SHIPPED_PRESETS := $(BUILD)/generated/shipped.ini
DEFINES += -DSHIPPED_PRESETS='"$(SHIPPED_PRESETS)"'

$(SHIPPED_PRESETS): $(SHIPPED_FILES) user/preset/shipped
	@mkdir -p $(@D)
	cat $(SHIPPED_FILES) >$@

$(foreach kind,/ /sanitized/ /threads/ /fuzz/ /pcp/,$(BUILD)$(kind)user/preset/catalog.o): $(SHIPPED_PRESETS)
