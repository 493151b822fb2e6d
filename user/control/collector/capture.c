#include "control/collector/capture.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/compat.h"
#include "base/memory.h"
#include "base/number.h"
#include "event/drops.h"
#include "event/notice.h"
#include "event/ring.h"

#define CHUNK_BYTES 65536
/* A pty holds about 16 KB. After a read smaller than this, it is safe to let more output gather. */
#define SMALL_READ_BYTES 1024
#define GATHER_NS (2 * MS)
#define MESSAGE_BYTES_MAX (1 << 20)
#define REFRESH_SOON_NS (100 * MS)
#define REFRESH_NS SECOND
#define WAKE_TOKEN UINT32_MAX

struct capture {
	struct event_queue *output;
	struct event_ring *ring;
	pthread_t thread;
	bool has_thread;
	bool has_news;
	atomic_bool stopping;
	int epoll;
	int wake;
	int count;
	struct collector *collectors;
};

struct capture *capture_new(struct collector *collectors, int count, struct event_queue *output)
{
	struct capture *capture = xcalloc(1, sizeof(*capture));

	capture->output = output;
	capture->ring = event_ring_new(2048 + 64 * (size_t)count);
	capture->collectors = collectors;
	capture->count = count;
	capture->epoll = epoll_create1(EPOLL_CLOEXEC);
	capture->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	epoll_ctl(capture->epoll, EPOLL_CTL_ADD, capture->wake,
		  &(struct epoll_event){EPOLLIN | EPOLLET, {.u32 = WAKE_TOKEN}});
	for (int i = 0; i < count; i++) {
		collectors[i].capture = (struct capture_state){
			output, .dropped_elsewhere = collectors[i].capture.dropped_elsewhere};
		for (int stream = 0; stream <= STREAM_MESSAGES; stream++)
			if (collectors[i].channels.readers[stream] >= 0)
				epoll_ctl(capture->epoll, EPOLL_CTL_ADD,
					  collectors[i].channels.readers[stream],
					  &(struct epoll_event){
						  EPOLLIN, {.u32 = (uint32_t)(2 * i + stream)}});
	}
	return capture;
}

void capture_push(struct capture *capture, const struct event *event)
{
	struct event numbered = *event;

	/* A sample's last value is unused, and carries its number to the other thread. */
	if (event->type == EVENT_WRITE)
		capture->collectors[event->collector].capture.begun++;
	if (event->type == EVENT_SAMPLE)
		numbered.values[EVENT_VALUES_MAX - 1] =
			capture->collectors[event->collector].capture.begun;
	event_ring_push(capture->ring, &numbered);
	capture->has_news = true;
}

void capture_flush(struct capture *capture)
{
	if (capture->has_news)
		eventfd_write(capture->wake, 1);
	capture->has_news = false;
}

static void take_output(struct collector *collector, enum stream stream, const char *file,
			const char *data, size_t size)
{
	int64_t limit = stream == STREAM_SAMPLES ? SAMPLE_BYTES_MAX : MESSAGE_BYTES_MAX;
	int64_t kept = min64((int64_t)size, limit - collector->capture.bytes[stream]);

	collector->capture.bytes[stream] += kept;
	collector->capture.dropped += (int64_t)size - kept;
	if (kept > 0)
		event_send_now(collector->capture.output, (struct event){
								  .type = EVENT_OUTPUT,
								  .collector = collector->index,
								  .output = {stream},
								  .text = file,
								  .data = data,
								  .size = (size_t)kept,
							  });
}

static void take_file_output(void *collector, const char *file, const char *data, size_t size)
{
	take_output(collector, STREAM_SAMPLES, file, data, size);
}

/* Reading an empty pty waits until the kernel has delivered the bytes that are in transit. */
static size_t read_pty(struct collector *collector, enum stream stream)
{
	int fd = collector->channels.readers[stream];
	char data[CHUNK_BYTES];
	size_t size = 0;
	ssize_t got;

	while (fd >= 0 && size < sizeof(data) &&
	       (got = read(fd, data + size, sizeof(data) - size)) > 0)
		size += (size_t)got;
	if (size > 0)
		take_output(collector, stream, NULL, data, size);
	return size;
}

/* However late this thread runs, it takes nothing of a sample that comes after the event. */
static void take_fetched(struct collector *collector, int64_t event_ns)
{
	int64_t until_ns = max64(event_ns, collector->capture.written_ns);
	struct buffer output;
	enum stream stream;

	while (fetcher_take_output(collector->fetcher, until_ns, &stream, &output)) {
		for (size_t done = 0; done < output.size; done += CHUNK_BYTES)
			take_output(collector, stream, NULL, output.data + done,
				    (size_t)min64((int64_t)(output.size - done), CHUNK_BYTES));
		buffer_free(&output);
	}
}

static void drain(struct collector *collector, int64_t event_ns)
{
	if (collector->fetcher)
		take_fetched(collector, event_ns);
	/* Anything that a pty still holds after this much is being written right now. */
	for (int stream = 0; stream <= STREAM_MESSAGES; stream++)
		if (read_pty(collector, stream) == CHUNK_BYTES)
			read_pty(collector, stream);
	if (collector->watch)
		watch_read(collector->watch, take_file_output, collector);
	collector->capture.drained_ns = clock_now_ns();
}

static void send_sample(struct collector *collector, struct event event)
{
	event.sample.bytes = collector->capture.bytes[STREAM_SAMPLES];
	if (event.sample.bytes == SAMPLE_BYTES_MAX && collector->capture.dropped > 0)
		event.sample.damage = DAMAGE_CUT;
	if (collector->capture.dropped_elsewhere && *collector->capture.dropped_elsewhere > 0) {
		collector->capture.dropped +=
			atomic_exchange(collector->capture.dropped_elsewhere, 0);
		event.sample.damage = DAMAGE_CUT;
	}
	if (collector->capture.dropped > 0)
		event_send_now(
			collector->capture.output,
			(struct event){.type = EVENT_LOST,
				       .collector = collector->index,
				       .lost = {LOSS_OUTPUT, 1, collector->capture.dropped}});
	collector->capture.bytes[STREAM_SAMPLES] = collector->capture.bytes[STREAM_MESSAGES] =
		collector->capture.dropped = 0;
	event_send_now(collector->capture.output, event);
	collector->capture.sampled_ns = clock_now_ns();
}

/* If the next sample has already begun, its bytes can't be told from this one's. */
static void pass_sample(struct collector *collector, struct event event)
{
	int64_t number = event.values[EVENT_VALUES_MAX - 1];
	bool skipped = number != collector->capture.closed + 1;
	bool overlaps;

	drain(collector, event.time_ns);
	overlaps = !collector->fetcher &&
		   (collector->capture.is_mixed || collector->capture.begun != number);
	event.values[EVENT_VALUES_MAX - 1] = 0;
	/* A passive source's bursts are not cut at its samples anyway. */
	if ((overlaps || skipped) && event.sample.role != ROLE_PASSIVE)
		event.sample.damage = DAMAGE_MIXED;
	collector->capture.closed = number;
	collector->capture.is_mixed = false;
	send_sample(collector, event);
}

static bool keeps_its_time(const struct event *event)
{
	return event->type == EVENT_WRITE || event->type == EVENT_HOLD ||
	       event->type == EVENT_RELEASE || event->type == EVENT_LAUNCH ||
	       event->type == EVENT_COLLECTOR || event->type == EVENT_CLOCK;
}

static void move_after(struct event *event, int64_t time_ns)
{
	int64_t delay_ns = max64(time_ns - event->time_ns, 0);

	event->time_ns += delay_ns;
	event->wall_ns += delay_ns;
}

static void pass_events(struct capture *capture)
{
	int64_t drops = event_ring_take_drops(capture->ring);
	struct event event;

	while (event_ring_pop(capture->ring, &event)) {
		struct collector *collector = &capture->collectors[max64(event.collector, 0)];

		if (event.type == EVENT_WRITE) {
			collector->capture.written_ns = event.time_ns;
			collector->capture.is_mixed = event.time_ns < collector->capture.drained_ns;
		}
		/* The last sample of the process before it may have been given a later time. */
		if (event.type == EVENT_LAUNCH || event.type == EVENT_COLLECTOR)
			move_after(&event, collector->capture.sampled_ns);
		if (event.type == EVENT_EXIT ||
		    (event.type == EVENT_MISS &&
		     (event.miss.reason == MISS_FAILED || collector->fetcher)))
			drain(collector, event.time_ns);
		/*
		 * Other events get a new timestamp, so that they sort after the output that came
		 * before them.
		 */
		if (event.type == EVENT_SAMPLE)
			pass_sample(collector, event);
		else if (keeps_its_time(&event))
			event_queue_push(capture->output, &event);
		else
			event_send_now(capture->output, event);
	}
	if (drops > 0)
		event_send_now(capture->output, event_lost(LOSS_TIMING, drops, 0));
}

static int64_t refresh_watches(struct capture *capture)
{
	int64_t wait_ns = NEVER;

	for (int i = 0; i < capture->count; i++)
		if (capture->collectors[i].watch)
			wait_ns = min64(wait_ns, watch_refresh(capture->collectors[i].watch)
							 ? REFRESH_NS
							 : REFRESH_SOON_NS);
	return min64(clock_now_ns() + wait_ns, NEVER);
}

static void *run(void *context)
{
	struct capture *capture = context;
	int64_t refresh_ns = 0;

	pthread_setname_np(pthread_self(), "capture");
	/* Ahead of a busy workload, so that no pty fills; but never real-time. */
	setpriority(PRIO_PROCESS, (id_t)gettid(), -10);
	for (int i = 0; i < capture->count; i++)
		if (capture->collectors[i].watch && capture->collectors[i].held->attached)
			watch_read_headers(capture->collectors[i].watch, take_file_output,
					   &capture->collectors[i]);
	while (!capture->stopping) {
		struct epoll_event ready[256];
		int count = epoll_wait(capture->epoll, ready, COUNT_OF(ready),
				       clock_timeout_ms(refresh_ns));
		size_t most = 0;

		pass_events(capture);
		for (int i = 0; i < count; i++) {
			uint32_t token = ready[i].data.u32;
			size_t size =
				token == WAKE_TOKEN
					? 0
					: read_pty(&capture->collectors[token / 2], token % 2);

			most = size > most ? size : most;
		}
		if (clock_now_ns() >= refresh_ns)
			refresh_ns = refresh_watches(capture);
		if (most > 0 && most < SMALL_READ_BYTES)
			clock_sleep(GATHER_NS);
	}
	return NULL;
}

int capture_start(struct capture *capture)
{
	int error = -pthread_create(&capture->thread, NULL, run, capture);

	capture->has_thread = error == 0;
	return error;
}

void capture_finish(struct capture *capture)
{
	if (!capture)
		return;
	capture->stopping = true;
	eventfd_write(capture->wake, 1);
	if (capture->has_thread)
		pthread_join(capture->thread, NULL);
	pass_events(capture);
	for (struct collector *collector = capture->collectors;
	     collector < capture->collectors + capture->count; collector++) {
		drain(collector, NEVER);
		if (collector->capture.bytes[STREAM_SAMPLES] > 0 || collector->capture.dropped > 0)
			send_sample(collector,
				    (struct event){
					    .type = EVENT_SAMPLE,
					    .collector = collector->index,
					    .sample = {.role = ROLE_PARTING,
						       .barrier = NO_BARRIER,
						       .instant_ns = collector->capture.drained_ns,
						       .window_ns = NO_DURATION,
						       .lag_ns = NO_DURATION},
				    });
	}
	close(capture->epoll);
	close(capture->wake);
	event_ring_free(capture->ring);
	free(capture);
}
