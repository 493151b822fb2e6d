#!/bin/sh
# tools/check-layers refuses each thing that it is there to refuse.
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"

# refuses FILE LINE MESSAGE: in a copy of the source, with the line added to the file.
refuses() {
	rm -rf user tools
	mkdir tools
	cp -r "$ROOT/user" .
	cp "$ROOT/tools/check-layers" tools
	exits 0 tools/check-layers
	mkdir -p "user/$(dirname "$1")"
	echo "$2" >>"user/$1"
	exits 1 tools/check-layers
	has "$3" err
}

test_includes() {
	refuses parse/a.c '#include "preset/preset.h"' 'user/parse includes user/preset, which is above'
	refuses control/sync/a.c '#include "control/drive/drive.h"' 'control/sync includes user/control/drive,'
	refuses trace/a.c '#include "net/wire/link.h"' 'a cycle'
	refuses control/new/a.c '#include "control/sync/sync.h"' 'user/control/new is on no layer'
}

test_drives() {
	refuses control/sync/a.c 'DRIVE_POLL' 'user/control/sync/a.c names a kind of drive'
	refuses run/a.c '&drive_poll' 'user/run/a.c names a drive'
}

test_a_crowded_folder() {
	refuses expr/a.c '#include "cli/command.h"' 'above'
	for number in $(seq 20); do
		touch "user/expr/$number.c"
	done
	exits 1 tools/check-layers
	has 'user/expr has over 20' err
}

run_tests "$@"
