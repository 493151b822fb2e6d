# The report's page, with its styles, its scripts and dygraphs inside it, goes into the binary.

# The assembler reads the built-in rules, so the compiler does not list them.
$(foreach kind,/ /sanitized/ /threads/ /fuzz/ /pcp/,$(BUILD)$(kind)user/view/analysis/findings/rulebook.o): \
	$(wildcard user/view/analysis/findings/*.ini)

DYGRAPHS ?= /usr/share/javascript/dygraphs
DYGRAPHS_LICENCE ?= /usr/share/doc/libjs-dygraphs/copyright
REPORT_PAGE := $(BUILD)/generated/report.html
DEFINES += -DREPORT_PAGE='"$(REPORT_PAGE)"'

$(REPORT_PAGE): tools/inline-page $(wildcard user/view/report/page/*) \
		$(wildcard $(DYGRAPHS)/dygraph.min.js)
	@mkdir -p $(@D)
	tools/inline-page user/view/report/page/report.html $(DYGRAPHS) $(DYGRAPHS_LICENCE) >$@

$(BUILD)/user/cli/report.o $(BUILD)/sanitized/user/cli/report.o: $(REPORT_PAGE)
