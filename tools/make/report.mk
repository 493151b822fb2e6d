# The report's page, with its styles, its scripts and dygraphs inside it, goes into the binary.

# The assembler reads the built-in rules, so the compiler does not list them.
$(foreach kind,/ /sanitized/ /threads/ /fuzz/,$(BUILD)$(kind)user/analysis/findings/rulebook.o): \
	$(wildcard user/analysis/findings/*.ini)

DYGRAPHS ?= /usr/share/javascript/dygraphs
DYGRAPHS_LICENCE ?= /usr/share/doc/libjs-dygraphs/copyright
REPORT_PAGE := $(BUILD)/generated/report.html
DEFINES += -DREPORT_PAGE='"$(REPORT_PAGE)"'

$(REPORT_PAGE): tools/inline-page $(wildcard user/view/report/page/*) \
		$(wildcard $(DYGRAPHS)/dygraph.min.js)
	@mkdir -p $(@D)
	tools/inline-page user/view/report/page/report.html $(DYGRAPHS) $(DYGRAPHS_LICENCE) >$@

$(BUILD)/user/cli/report.o $(BUILD)/sanitized/user/cli/report.o: $(REPORT_PAGE)

# Stores a made-up run from a script, for the tests of the page.
$(BUILD)/tools/bench/tell_run: $(BUILD)/tools/bench/tell_run.o $(BUILD)/tested.a
	$(CC) -fno-lto -o $@ $^ $(LDLIBS)

test-programs: $(BUILD)/tools/bench/tell_run

.PHONY: lint-page
lint: lint-page
lint-page:
	@tools/lint-page
