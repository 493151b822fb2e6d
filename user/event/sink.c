#include "event/sink.h"

#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/memory.h"

void *sink_new(const struct sink_ops *ops, size_t size)
{
	struct sink *sink = xcalloc(1, size);

	sink->ops = ops;
	sink->queue = event_queue_new(ops->queue_bytes, ops->loss);
	sink->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	return sink;
}

static void *run(void *context)
{
	struct sink *sink = context;

	pthread_setname_np(pthread_self(), sink->ops->thread_name);
	sink->ops->run(sink);
	return NULL;
}

void sink_write(struct sink *sink, const struct event *event)
{
	event_queue_push(sink->queue, event);
	if (!sink->has_thread)
		sink->has_thread = pthread_create(&sink->thread, NULL, run, sink) == 0;
}

bool sink_join(struct sink *sink, int64_t patience_ns)
{
	struct timespec limit = clock_timespec(clock_read_ns(CLOCK_REALTIME) + patience_ns);

	return !sink->has_thread || pthread_timedjoin_np(sink->thread, NULL, &limit) == 0;
}

void sink_free(struct sink *sink)
{
	event_queue_free(sink->queue);
	close_fd(&sink->wake);
	free(sink);
}
