#!/bin/sh
# The report at its limits: many processes, many samples, and a day.
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"
. "$ROOT/tests/e2e/page.sh"

trap browser_stop EXIT
browser_start || exit 1

# quick NAME: page.html opens within 3 s, and a zoom takes under half a second.
quick() {
	opened=$(browser_open page.html)
	zoomed=$(page '{
		const began = performance.now();
		setRange(view.begin, view.end * 0.9);
		await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
		return Math.round(performance.now() - began);
	}')
	measured "$1: $(wc -c <page.html) bytes, opens in $opened ms, zooms in $zoomed ms"
	holds "$opened < 3000 && $zoomed < 500"
}

# tell_many AT_ONCE: 100,000 children of make in 100 s, so many at a time. Their pids are used again.
tell_many() {
	awk -v most="$1" 'BEGIN {
		print "@collector app ./app\n@startup app\n@workload make"
		for (row = 0; row < 100; row++)
			print "a=1\n@sample app\n@row\n@threads", row * 1000, row * 1000 + 1000, "workload cc1 running 1000"
		print "@process 1000 1 workload make 0 100000 0"
		for (i = 0; i < 100000; i++) {
			begin = int(i / most) * most
			print "@process", 2000 + i % 30000, 1000, "workload cc1", begin, begin + most, 0
			if (i % most == 0 && i % 5 == 0)
				print "@step", begin, begin + (most < 5 ? 5 : most), 2000 + i % 30000, "cc1 running"
		}
		print "@exit 0 0"
	}' | tell_run "run$1" told 0
	lockstep report "run$1" -o page.html
}

test_a_hundred_thousand_processes() {
	for most in 1 20 20000; do
		tell_many "$most"
		quick "100,000 processes, $most at once"
		comes_to '[timelines[0].tasks.processes.length, timelines[0].tops.size]' "100001,$((most + 3))"
	done
}

test_many_samples_are_thinned_and_keep_their_shares() {
	awk 'BEGIN {
		print "@collector app ./app\n@startup app\n@workload ./hot"
		for (row = 0; row < 1000; row++)
			print "a=1\n@sample app\n@row\n@stack", row * 1000, row * 1000 + 750, "1000 hot main most\n@stack",
				row * 1000 + 750, row * 1000 + 1000, "1000 hot main rest"
		print "@exit 0 0"
	}' | tell_run run told 0
	lockstep report run -o page.html
	quick 'a million samples'
	click '#reset'
	says '#flame-scope' 'a random 1 in 4 of the 1,000,000 samples'
	comes_to "[...byId('flame').children].slice(3).map(({frame}) => Math.round(frame.total / 10))" 75,25
}

test_a_day_with_its_tasks() {
	TASKS=1 make_run day 86400
	lockstep report day -o page.html
	quick 'a day'
	says .timeline 'several rows at a time'
}

run_tests "$@"
