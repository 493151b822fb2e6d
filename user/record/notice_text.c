#include "record/notice_text.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/units.h"
#include "event/notice.h"

#define BUFFERING \
	"it may be buffering its output: have it flush each sample, or run it under stdbuf -oL"

static void explain_silence(const struct collector_spec *spec, int64_t writes, struct buffer *out)
{
	if (writes > 2)
		buffer_printf(out, "%s writes, but with no rhythm of samples and pauses",
			      spec->name);
	else if (spec->watch.count > 0)
		buffer_printf(out, "%s writes no samples to %s; check that path, or " BUFFERING,
			      spec->name, spec->watch.items[0]);
	else
		buffer_printf(out,
			      "%s writes no samples; " BUFFERING
			      "; if it writes to a file, name that with watch",
			      spec->name);
}

static void explain_inexact(const struct config *config, const struct collector_spec *spec,
			    int64_t cycle_ns, int64_t period_ns, struct buffer *out)
{
	const char *reason = spec->pid           ? "an attached process can't be gated"
			     : spec->leader_only ? "a gate would catch its children too"
			     : !spec->first.drive->traits.must_park && !spec->fallback
				     ? "it has no gate"
				     : "a gate can't shorten its wait";

	buffer_printf(
		out, "%s needs %s a sample and %s, so it can't keep --exact%s%s; use --interval %s",
		spec->name, units_measured(cycle_ns).text, reason,
		config->sync.interval_ns ? " " : "",
		config->sync.interval_ns ? units_duration(config->sync.interval_ns).text : "",
		units_duration(period_ns).text);
}

static void explain_passive(const struct collector_spec *spec, enum passive_cause cause,
			    int64_t value, struct buffer *out)
{
	buffer_printf(out, "%s ", spec->name);
	if (cause == PASSIVE_WORKS)
		buffer_printf(out,
			      "works between its samples, with %" PRId64
			      "%% of a CPU, and a hold would stop that",
			      value);
	else if (cause == PASSIVE_SERVES)
		buffer_add_text(out, "listens for connections, and a hold would keep them waiting");
	else if (cause == PASSIVE_RELAYS)
		buffer_add_text(out, "prints what comes to it from elsewhere, and a hold would "
				     "only delay the printing");
	else
		buffer_printf(out, "needs %s a sample, too long for --exact, and no gate fits it",
			      units_measured(value).text);
	buffer_add_text(out, "; so it is passive: only watched, and not aligned. passive = no "
			     "would insist on holding it");
}

static void explain_collector(const struct event *event, const struct config *config,
			      const struct collector_spec *spec, struct buffer *out)
{
	int64_t a = event->notice.a;
	int64_t b = event->notice.b;

	switch (event->notice.code) {
	case NOTICE_TOO_SLOW:
		buffer_printf(out,
			      "%s needs %s a sample, and its barriers are %s apart, so it will "
			      "miss some; use a longer --interval",
			      spec->name, units_measured(a).text, units_duration(b).text);
		break;
	case NOTICE_CANT_BE_EXACT:
		explain_inexact(config, spec, a, b, out);
		break;
	case NOTICE_WAKE_ALIGNED:
		buffer_printf(out,
			      "%s takes about %s to write, varying by %s, so its wake is aligned "
			      "instead of its write; that is unverified",
			      spec->name, units_measured(b).text, units_measured(a).text);
		break;
	case NOTICE_UNEVEN_READING:
		buffer_printf(
			out,
			"%s takes about %s to begin its reading, varying by %s, so the lock goes "
			"by its release; the reported errors are still those of its readings",
			spec->name, units_measured(b).text, units_measured(a).text);
		break;
	case NOTICE_SHARE_FAILED:
		buffer_printf(out,
			      "can't give %s the shared reading: %s; it misses those barriers; "
			      "--share never avoids that",
			      spec->name, strerror((int)a));
		break;
	case NOTICE_MADE_PASSIVE:
		explain_passive(spec, (enum passive_cause)a, b, out);
		break;
	case NOTICE_STRETCHED:
		buffer_printf(
			out,
			"%s samples every %s by itself, and is held to %s. If it divides by "
			"its own interval, its rates are %.0f%% too high; give it an interval "
			"nearer the period, or make it passive",
			spec->name, units_measured(a).text, units_duration(b).text,
			100 * ((double)b / (double)a - 1));
		break;
	case NOTICE_NO_RHYTHM:
		explain_silence(spec, a, out);
		buffer_add_text(out, "; going on without it");
		break;
	case NOTICE_ALL_SILENT:
		buffer_printf(out,
			      "every collector stayed silent for %s: ", units_measured(a).text);
		explain_silence(spec, b, out);
		break;
	case NOTICE_CULPRIT:
		buffer_printf(out,
			      "%s kept the run from locking: it was not within %s at %" PRId64
			      " of its last barriers",
			      spec->name, units_duration(spec->tolerance_ns).text, b);
		if (a == NEVER)
			buffer_add_text(out,
					", and missed the latest; it may need a longer --interval");
		else
			buffer_printf(out,
				      " (%s off at the latest); a wider --tolerance, or --align "
				      "wake, may suit it",
				      units_measured(a).text);
		break;
	case NOTICE_SAMPLE_SPLIT:
		buffer_printf(out,
			      "%s paused inside a sample for longer than before, which split that "
			      "sample; a sample now ends after %s of quiet",
			      spec->name, units_measured(a).text);
		break;
	case NOTICE_BOOST_OVERRUN:
		buffer_printf(out,
			      "%s keeps using more than %s of CPU at real-time priority, so it "
			      "goes without that priority for a while",
			      spec->name, units_measured(a).text);
		break;
	case NOTICE_DELAY_TOO_SMALL:
		buffer_printf(out,
			      "%s has to be delayed by %s at every barrier, which --max-delay %s "
			      "forbids, so it can't be aligned",
			      spec->name, units_measured(a).text,
			      units_duration(config->sync.max_delay_ns).text);
		break;
	case NOTICE_HOLD_FAILED:
		buffer_printf(out, "can't hold %s: %s", spec->name, strerror((int)a));
		break;
	case NOTICE_OWN_SCHEDULE:
		buffer_printf(out,
			      "%s keeps its own schedule, %s after each barrier, and a hold can "
			      "only delay; move the barriers past it with --offset",
			      spec->name, units_measured(a).text);
		break;
	case NOTICE_TWO_SLEEPS:
		buffer_printf(
			out,
			"%s has more than one long sleep for each sample, so a gate can't tell "
			"which to end; run it without --exact and without a gate, or as a poll",
			spec->name);
		break;
	case NOTICE_REDRIVEN:
		buffer_printf(out,
			      "%s needs %s a sample, too long for the period, so it is started "
			      "again and %s",
			      spec->name, units_measured(a).text,
			      spec->fallback->drive->participle);
		break;
	default:
		break;
	}
}

static void explain_run(const struct event *event, struct buffer *out)
{
	int64_t a = event->notice.a;
	int64_t b = event->notice.b;

	switch (event->notice.code) {
	case NOTICE_ALL_ENDED:
		buffer_printf(out, "every collector has ended%s",
			      a ? "" : ", before anything was measured");
		break;
	case NOTICE_LOCK_TIMEOUT:
		buffer_printf(out, "no lock after %s; %s", units_measured(a).text,
			      b ? "giving up, as --require-lock asks" : "measuring without one");
		break;
	case NOTICE_TIMING_BUSY:
		buffer_add_text(out, "the timing thread is using a whole CPU, and gives up its "
				     "real-time priority while that lasts");
		break;
	case NOTICE_SLOW_WAKES:
		buffer_printf(out,
			      "idle CPUs take over %s to wake, which costs the lock; --stay-awake "
			      "barrier would help, but changes their latency, turbo and power",
			      units_measured(a).text);
		break;
	case NOTICE_GUARDIAN_DIED:
		buffer_add_text(out, "the guardian process has died, and without it a hold is not "
				     "safe; ending the run");
		break;
	case NOTICE_STALLED:
		buffer_printf(out, "lockstep, or the whole machine, was paused for %s",
			      units_measured(a).text);
		if (b > 0)
			buffer_printf(out, "; %" PRId64 " barriers are skipped", b);
		break;
	default:
		break;
	}
}

void notice_text_add(const struct event *event, const struct config *config,
		     const struct collector_specs *specs, struct buffer *out)
{
	const struct collector_spec *spec =
		event->collector == NO_COLLECTOR ? NULL : &specs->at[event->collector];

	if (event->type == EVENT_NOTICE && spec)
		explain_collector(event, config, spec, out);
	else if (event->type == EVENT_NOTICE)
		explain_run(event, out);
}
