#include "record/recorder.h"

#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/number.h"
#include "event/notice.h"
#include "event/sorter.h"
#include "record/declare.h"
#include "record/notice_text.h"

/* An event waits at least the first of these for earlier ones, and at most the second. */
#define SORT_LEAST_NS (12 * MS)
#define SORT_MOST_NS (24 * MS)
#define SORT_BYTES_MAX (16 << 20)
/* Past this, the fraction of a millisecond that storing takes is lost in a trial's noise. */
#define SPARED_NS (250 * MS)
#define CLOCK_REPORT_NS (60 * SECOND)

struct recorder {
	struct recorder_setup setup;
	struct event_sorter *sorter;
	pthread_t thread;
	int finishing; /* an eventfd */
	int64_t held_until_ns;
	int64_t last_ns;
	int64_t epoch;
	int64_t samples[COLLECTORS_MAX];
};

static bool concerns_user(const struct event *event)
{
	switch (event->type) {
	case EVENT_WRITE:
	case EVENT_RELEASE:
	case EVENT_MARK:
	case EVENT_PROCESS:
	case EVENT_THREADS:
	case EVENT_PATH:
	case EVENT_EDGE:
	case EVENT_STACKS:
		return false;
	case EVENT_HOLD:
		return event->hold.barrier == NO_BARRIER;
	default:
		return true;
	}
}

static void write_out(void *context, const struct event *event)
{
	struct recorder *recorder = context;
	struct event ordered = *event;

	/* One that came too late to be sorted in keeps its true time on the wall clock. */
	ordered.time_ns = recorder->last_ns = max64(event->time_ns, recorder->last_ns);
	/* A later run of a series hears of the period only in its checkpoint. */
	if (event->type == EVENT_PERIOD)
		tasks_watch(recorder->setup.tasks, event);
	outlets_write(recorder->setup.outlets, &ordered);
}

static void hand_on(struct recorder *recorder, struct event event)
{
	if (recorder->setup.cutter)
		cutter_take(recorder->setup.cutter, &event, write_out, recorder);
	else
		write_out(recorder, &event);
	if (!concerns_user(&event))
		return;
	if (event.type == EVENT_SAMPLE)
		recorder->samples[event.collector]++;
	/* The end of what a collector said is enough to show why it failed. */
	if (event.type == EVENT_OUTPUT && event.size > RECORDER_TAIL_BYTES &&
	    (event.output.stream != STREAM_SAMPLES ||
	     recorder->samples[event.collector] >= RECORDER_WHOLE_SAMPLES)) {
		event.data += event.size - RECORDER_TAIL_BYTES;
		event.size = RECORDER_TAIL_BYTES;
	}
	event_queue_push(recorder->setup.progress, &event);
}

static void record(struct recorder *recorder, struct event event)
{
	AUTO_BUFFER struct buffer words = {0};
	AUTO_FREE struct event *declared = NULL;

	if (event.type == EVENT_NOTICE && event.notice.code != NOTICE_TEXT) {
		notice_text_add(&event, recorder->setup.config, recorder->setup.specs, &words);
		event.text = buffer_text(&words);
	}
	/* The timing thread says only that the collector now has its fallback drive. */
	if (event.type == EVENT_COLLECTOR && event.size == 0) {
		const struct collector_spec *spec = &recorder->setup.specs->at[event.collector];

		declared = declaration_of(spec, event.collector,
					  event_declares_passive(&event) ? &spec->first
									 : spec->fallback);
		if (event_declares_passive(&event))
			declared->declared.drive = event.declared.drive;
		declared->time_ns = event.time_ns;
		declared->wall_ns = event.wall_ns;
		event = *declared;
	}
	if (event.type == EVENT_CLOCK) {
		recorder->epoch = event.clock.epoch = max64(event.clock.epoch, recorder->epoch);
		event.clock.error_ns = clock_error_ns();
	}
	hand_on(recorder, event);
}

static void record_until(struct recorder *recorder, int64_t until_ns)
{
	while (event_sorter_earliest_ns(recorder->sorter) < until_ns ||
	       event_sorter_bytes(recorder->sorter) > SORT_BYTES_MAX) {
		AUTO_FREE struct event *event = event_sorter_pop(recorder->sorter);

		record(recorder, *event);
	}
}

static void cork(const struct recorder *recorder, bool is_corked)
{
	if (recorder->setup.outlets)
		outlets_cork(recorder->setup.outlets, is_corked);
	event_queue_cork(recorder->setup.progress, is_corked);
}

/* While events wait to be sorted, later ones don't wake it. */
static void await_work(const struct recorder *recorder, int64_t report_ns)
{
	int64_t earliest_ns = event_sorter_earliest_ns(recorder->sorter);
	struct pollfd ready = {.fd = earliest_ns == NEVER ? event_queue_fd(recorder->setup.input)
							  : recorder->finishing,
			       .events = POLLIN};

	/* The tasks must still hear of each mark. */
	if (clock_now_ns() < recorder->held_until_ns) {
		ready.fd = event_queue_fd(recorder->setup.input);
		poll(&ready, 1, clock_timeout_ms(recorder->held_until_ns));
		return;
	}
	poll(&ready, 1,
	     clock_timeout_ms(earliest_ns == NEVER
				      ? report_ns
				      : min64(earliest_ns, clock_now_ns()) + SORT_MOST_NS));
}

static void *run(void *context)
{
	struct recorder *recorder = context;
	int64_t report_ns = clock_now_ns() + CLOCK_REPORT_NS;

	pthread_setname_np(pthread_self(), "recorder");
	for (;;) {
		int64_t now_ns = clock_now_ns();
		struct event *event;

		if (now_ns >= report_ns) {
			event_send_now(recorder->setup.input,
				       (struct event){.type = EVENT_CLOCK,
						      .collector = NO_COLLECTOR,
						      .clock = {clock_wall_offset_ns()}});
			report_ns = now_ns + CLOCK_REPORT_NS;
		}
		cork(recorder, true);
		while ((event = event_queue_pop(recorder->setup.input))) {
			if (event->type == EVENT_END) {
				record_until(recorder, NEVER);
				record(recorder, *event);
				cork(recorder, false);
				free(event);
				return NULL;
			}
			tasks_watch(recorder->setup.tasks, event);
			event_sorter_add(recorder->sorter, event);
			record_until(recorder, 0);
		}
		if (now_ns >= recorder->held_until_ns)
			record_until(recorder, now_ns - SORT_LEAST_NS);
		cork(recorder, false);
		await_work(recorder, report_ns);
	}
}

/* Nothing can come before the declarations, so they need not wait to be sorted. */
static void record_declarations(struct recorder *recorder)
{
	cork(recorder, true);
	for (struct event *event; (event = event_queue_pop(recorder->setup.input));)
		event_sorter_add(recorder->sorter, event);
	record_until(recorder, NEVER);
	cork(recorder, false);
}

static void release(struct recorder *recorder)
{
	event_sorter_free(recorder->sorter);
	close_fd(&recorder->finishing);
	free(recorder);
}

int recorder_start(const struct recorder_setup *setup, struct recorder **out)
{
	struct recorder *recorder = xcalloc(1, sizeof(*recorder));
	int error;

	recorder->setup = *setup;
	recorder->sorter = event_sorter_new();
	recorder->finishing = eventfd(0, EFD_CLOEXEC);
	if (setup->spares_workload)
		record_declarations(recorder);
	/* A cutter must see each barrier in time. */
	if (setup->spares_workload && !setup->cutter)
		recorder->held_until_ns = clock_now_ns() + SPARED_NS;
	error = -pthread_create(&recorder->thread, NULL, run, recorder);
	if (error < 0) {
		release(recorder);
		return log_fail(error, "can't start the recorder: %s", strerror(-error));
	}
	*out = recorder;
	return 0;
}

void recorder_finish(struct recorder *recorder, enum ending reason)
{
	event_send_now(
		recorder->setup.input,
		(struct event){.type = EVENT_END, .collector = NO_COLLECTOR, .end = {reason}});
	eventfd_write(recorder->finishing, 1);
	pthread_join(recorder->thread, NULL);
	release(recorder);
}
