#include "event/schema.h"

#include "event/tasks.h"

const char *const boolean_labels[] = {"no", "yes", NULL};
const char *const drive_labels[] = {"hold", "poll", "kick", "gate", "passive", NULL};
const char *const align_labels[] = {"auto", "write", "wake", "read", NULL};
const char *const basis_labels[] = {"write", "release", "read", "shared", NULL};
const char *const timer_labels[] = {"unknown", "restarting", "absolute", "countdown", NULL};
const char *const status_labels[] = {"learning", "live", "silent", "dead", NULL};
const char *const miss_labels[] = {"late", "silent", "dead", "timeout", "failed", "learning", NULL};
const char *const loss_labels[] = {"observer", "timing",     "output", "recorder", "disk",
				   "network",  "subscriber", "reader", "damage",   NULL};
const char *const ending_labels[] = {"complete",  "interrupted", "failed",
				     "recovered", "cut_short",   NULL};
static const char *const edge_labels[] = {"begin", "end", "instant", NULL};
static const char *const cause_labels[] = {"mark", "start", "end", NULL};
static const char *const stream_labels[] = {"samples", "messages", NULL};
static const char *const role_labels[] = {"barrier", "extra",   "startup", "failed",
					  "parting", "passive", NULL};
static const char *const damage_labels[] = {"none", "mixed", "cut", NULL};

/* clang-format off */
#define NUMBER(name) {#name, NULL}
#define TRAILING(name) {#name, NULL, true}
#define FLAG(name) {#name, boolean_labels}
#define ENUM(name, kind) {#name, kind##_labels}

static const struct event_schema schemas[EVENT_TYPES] = {
	[EVENT_RUN] = {"run", .data_name = "about"},
	[EVENT_COLLECTOR] = {"collector", "name", "about",
		{ENUM(drive, drive), NUMBER(every), NUMBER(nominal_ns)}},
	[EVENT_CLOCK] = {"clock", .fields =
		{NUMBER(offset_ns), NUMBER(step_ns), NUMBER(epoch), NUMBER(error_ns)}},
	[EVENT_LAUNCH] = {"launch", .fields = {NUMBER(pid), NUMBER(restarts)}},
	[EVENT_EXIT] = {"exit", .fields = {NUMBER(pid), NUMBER(status), FLAG(while_held)}},
	[EVENT_LEARNED] = {"learned", .fields =
		{ENUM(timer, timer), NUMBER(cycle_ns), NUMBER(longest_ns), NUMBER(gap_ns)}},
	[EVENT_PERIOD] = {"period", .fields =
		{NUMBER(period_ns), NUMBER(interval_ns), NUMBER(offset_ns)}},
	[EVENT_STATUS] = {"status", .fields = {ENUM(status, status)}},
	[EVENT_HOLD] = {"hold", .fields = {NUMBER(barrier)}},
	[EVENT_RELEASE] = {"release", .fields =
		{NUMBER(barrier), ENUM(drive, drive), NUMBER(lead_ns)}},
	[EVENT_WRITE] = {"write", .fields = {NUMBER(pid), NUMBER(size)}},
	[EVENT_OUTPUT] = {"output", "file", "bytes", {ENUM(stream, stream)}},
	[EVENT_SAMPLE] = {"sample", .fields =
		{ENUM(role, role), NUMBER(barrier), NUMBER(epoch), FLAG(measured),
		 NUMBER(instant_ns), NUMBER(error_ns), NUMBER(window_ns), NUMBER(lag_ns),
		 NUMBER(length_ns), ENUM(align, align), NUMBER(writes), NUMBER(bytes),
		 ENUM(damage, damage)}},
	[EVENT_MISS] = {"miss", .fields =
		{NUMBER(barrier), NUMBER(epoch), FLAG(measured), ENUM(reason, miss)}},
	[EVENT_BARRIER] = {"barrier", .fields =
		{NUMBER(barrier), NUMBER(epoch), FLAG(measured), NUMBER(at_ns), NUMBER(due),
		 NUMBER(sampled), NUMBER(skew_ns), FLAG(held), FLAG(locked), TRAILING(late_ns),
		 TRAILING(early_ns)}},
	[EVENT_LOCK] = {"lock", .fields = {FLAG(locked), NUMBER(barrier)}},
	[EVENT_MEASURE] = {"measure", .fields = {ENUM(edge, edge), NUMBER(barrier)}},
	[EVENT_WORKLOAD] = {"workload", "command", .fields =
		{ENUM(edge, edge), NUMBER(pid), NUMBER(status)}},
	[EVENT_MARK] = {"mark", "name", "fields",
		{ENUM(edge, edge), NUMBER(pid), TRAILING(span), TRAILING(parent)}},
	[EVENT_NOTICE] = {"notice", "message", .fields = {NUMBER(code)}},
	[EVENT_LOST] = {"lost", .fields = {ENUM(where, loss), NUMBER(events), NUMBER(bytes)}},
	[EVENT_CHECKPOINT] = {"checkpoint", .fields = {ENUM(edge, edge)}},
	[EVENT_END] = {"end", .fields = {ENUM(reason, ending)}},
	[EVENT_READING] = {"reading", .fields =
		{ENUM(basis, basis), FLAG(estimated), NUMBER(span_ns), FLAG(span_estimated),
		 FLAG(stale), NUMBER(files), NUMBER(visible), NUMBER(copies), NUMBER(live_ns),
		 NUMBER(copy_runnable), NUMBER(live_runnable), TRAILING(window_ns)}},
	[EVENT_HEADINGS] = {"headings", "file", "bytes"},
	[EVENT_COST] = {"cost", .data_name = "about"},
	[EVENT_PROCESS] = {"process", "name", "arguments",
		{NUMBER(pid), NUMBER(parent), ENUM(owner, owner), NUMBER(begin_ns), NUMBER(end_ns),
		 NUMBER(status), NUMBER(user_ns), NUMBER(system_ns), NUMBER(read_bytes),
		 NUMBER(write_bytes), NUMBER(max_rss_bytes)}},
	[EVENT_THREADS] = {"threads", NULL, "programs", {NUMBER(begin_ns), NUMBER(end_ns), NUMBER(lost), NUMBER(cost_ns)}},
	[EVENT_PATH] = {"path", NULL, "steps", {TRAILING(span)}},
	[EVENT_EDGE] = {"edge", NULL, "bytes",
		{ENUM(cause, cause), NUMBER(at_ns), NUMBER(instant_ns), NUMBER(window_ns), NUMBER(after_ns)}},
	[EVENT_STACKS] = {"stacks", NULL, "gzip",
		{NUMBER(samples), NUMBER(whole), NUMBER(lost), NUMBER(period_ns), FLAG(has_kernel)}},
};
/* clang-format on */

const struct event_schema *event_schema(enum event_type type)
{
	return type < EVENT_TYPES ? &schemas[type] : NULL;
}

const char *event_label(const char *const *labels, int64_t value)
{
	for (int64_t i = 0; labels[i]; i++)
		if (i == value)
			return labels[i];
	return "unknown";
}
