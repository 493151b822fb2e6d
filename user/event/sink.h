/* A destination for a run's events. Each has a queue and a thread, so none can stall another. */
#pragma once

#include <jansson.h>
#include <pthread.h>
#include <stdatomic.h>

#include "event/queue.h"

struct sink;

struct sink_ops {
	const char *thread_name;
	size_t queue_bytes;
	enum loss loss; /* where what does not fit in the queue is counted */
	/* The thread, which starts with the first event. */
	void (*run)(struct sink *sink);
	/*
	 * Joins the thread and frees. Logs why it fails; -EINPROGRESS if the thread is stuck. One
	 * that stores the run gives a new reference to the summary of what it has stored.
	 */
	int (*close)(struct sink *sink, json_t **summary);
};

/* This must be the first member of each sink's own struct. */
struct sink {
	const struct sink_ops *ops;
	struct event_queue *queue;
	int wake; /* an eventfd, for other threads to tell this one of something */
	pthread_t thread;
	bool has_thread;
	atomic_bool is_abandoned; /* the run has nothing to show, so closing is quick and silent */
};

/* Returns a zeroed struct of this size, but for the sink at its start. */
void *sink_new(const struct sink_ops *ops, size_t size);
/* Copies the event, and never waits. They come in time order, from EVENT_RUN to EVENT_END. */
void sink_write(struct sink *sink, const struct event *event);
/* Returns false if the thread still runs. It may then still use its memory, so free nothing. */
bool sink_join(struct sink *sink, int64_t patience_ns);
void sink_free(struct sink *sink);
