# The presets that are shipped as files go into the binary, so that a static one has them too.

LIBRARIES += libpcre2-8
SHIPPED_FILES := $(sort $(wildcard user/preset/shipped/*.ini))
SHIPPED_PRESETS := $(BUILD)/generated/shipped.ini
DEFINES += -DSHIPPED_PRESETS='"$(SHIPPED_PRESETS)"'

$(SHIPPED_PRESETS): $(SHIPPED_FILES) user/preset/shipped
	@mkdir -p $(@D)
	cat $(SHIPPED_FILES) >$@

$(foreach kind,/ /sanitized/ /threads/ /fuzz/,$(BUILD)$(kind)user/preset/catalog.o): $(SHIPPED_PRESETS)

# So do the lines that say what the built-in presets' columns mean.
ABOUT_FILES := $(sort $(wildcard user/preset/about/*.ini))
ABOUT_COLUMNS := $(BUILD)/generated/about.ini
DEFINES += -DABOUT_COLUMNS='"$(ABOUT_COLUMNS)"'

$(ABOUT_COLUMNS): $(ABOUT_FILES) user/preset/about/.
	@mkdir -p $(@D)
	cat $(ABOUT_FILES) >$@

$(foreach kind,/ /sanitized/ /threads/ /fuzz/,$(BUILD)$(kind)user/preset/about.o): $(ABOUT_COLUMNS)
