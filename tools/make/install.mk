# make install, uninstall, static, deb and rpm. docs/install.md describes them.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/lockstep
UNITDIR ?= $(PREFIX)/lib/systemd/system
SYSCONFDIR ?= $(if $(filter /usr /usr/,$(PREFIX)),/etc,$(PREFIX)/etc)
PROGRAM ?= $(BUILD)/lockstep
# What writes the manual pages and the completion. A cross build needs one that runs here.
GENERATOR ?= $(PROGRAM)

COMPLETION_FILE = $(DESTDIR)$(DATADIR)/bash-completion/completions/lockstep
UNIT_FILE = $(DESTDIR)$(UNITDIR)/lockstep-recorder.service
CONFIG_FILE = $(DESTDIR)$(SYSCONFDIR)/lockstep/recorder.ini

.PHONY: install uninstall static deb rpm

# It writes nothing under build/, so `sudo make install` leaves no file there that is root's.
install: $(PROGRAM) $(GENERATOR)
	install -D -m 755 $(PROGRAM) "$(DESTDIR)$(BINDIR)/lockstep"
	pages=$$(mktemp -d) && trap 'rm -r "$$pages"' EXIT && $(GENERATOR) manual -o "$$pages" && \
		install -D -m 644 -t "$(DESTDIR)$(MANDIR)/man1" "$$pages"/*.1 && \
		install -D -m 644 -t "$(DESTDIR)$(MANDIR)/man5" "$$pages"/*.5 && \
		$(GENERATOR) complete >"$$pages/bash" && \
		install -D -m 644 "$$pages/bash" "$(COMPLETION_FILE)"
	sed 's|@BINDIR@|$(BINDIR)|; s|@SYSCONFDIR@|$(SYSCONFDIR)|' \
		tools/packaging/lockstep-recorder.service.in | install -D -m 644 /dev/stdin "$(UNIT_FILE)"
	[ -e "$(CONFIG_FILE)" ] || install -D -m 644 tools/packaging/recorder.ini "$(CONFIG_FILE)"
	install -D -m 644 -t "$(DESTDIR)$(DOCDIR)/presets" $(SHIPPED_FILES)
	for file in $(wildcard README.md) $$(find docs -type f); do \
		install -D -m 644 $$file "$(DESTDIR)$(DOCDIR)/$$file" || exit; \
	done

# A config file that has been edited stays.
uninstall:
	rm -f "$(DESTDIR)$(BINDIR)/lockstep" "$(COMPLETION_FILE)" "$(UNIT_FILE)" \
		"$(DESTDIR)$(MANDIR)"/man1/lockstep.1 "$(DESTDIR)$(MANDIR)"/man[15]/lockstep-*.[15]
	for file in $(wildcard README.md) $$(find docs -type f); do rm -f "$(DESTDIR)$(DOCDIR)/$$file"; done
	rm -f $(foreach file,$(notdir $(SHIPPED_FILES)),"$(DESTDIR)$(DOCDIR)/presets/$(file)")
	! cmp -s tools/packaging/recorder.ini "$(CONFIG_FILE)" || rm "$(CONFIG_FILE)"
	for directory in "$(DESTDIR)$(DOCDIR)" "$(DESTDIR)$(SYSCONFDIR)/lockstep"; do \
		[ ! -d "$$directory" ] || find "$$directory" -type d -empty -delete; \
	done

static: $(BUILD)/static/lockstep

# glibc warns of each name-service function in a static link; static.c is what makes them safe.
$(BUILD)/static/lockstep: $(OBJECTS) $(BUILD)/tools/packaging/static.o
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LTO) $(LDFLAGS) -static -s -o $@ $^ \
		$(shell $(PKG_CONFIG) --static --libs $(LIBRARIES)) -liberty -pthread -lm 2>$@.log || \
		{ cat $@.log >&2; exit 1; }

deb rpm:
	+DYGRAPHS_LICENCE="$(DYGRAPHS_LICENCE)" tools/packaging/make-$@ $(VERSION) $(BUILD) $(PCP)
