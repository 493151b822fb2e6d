#include "control/fetch/fetcher.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/compat.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/safe_open.h"
#include "event/event.h"

/* A device that hangs in the kernel can't be cancelled. Its thread is then left behind. */
#define STOP_PATIENCE_NS (2 * SECOND)
/* Output that nobody has taken is past the limit of a sample, and so is counted as cut. */
#define WAITING_BYTES_MAX (2 * SAMPLE_BYTES_MAX)

struct waiting {
	int64_t ended_ns; /* of its sample */
	enum stream stream;
	struct buffer text;
};

struct fetcher {
	struct fetcher_setup setup;
	void *state; /* the source's */
	struct http *http;
	const struct copies *copies;
	bool reads_live; /* the copies are those of the last barrier */
	int done;
	sem_t asked, started;
	pthread_t thread;
	pid_t tid; /* 0 unless the thread runs */
	atomic_bool is_running, is_sample_asked, is_cancelled, is_stopping;
	_Atomic int64_t due_ns, began_ns, ended_ns, window_ns;
	atomic_bool has_failed, has_output, is_result_due;
	int64_t good_began_ns, good_ended_ns; /* of the last sample that did not fail, or 0 */

	pthread_mutex_t lock;          /* for the rest */
	ARRAY(struct waiting) waiting; /* oldest first */
	size_t waiting_bytes;
	pthread_cond_t edge_done;
	bool is_edge_asked, has_edge;
	struct event_edge edge;
	struct buffer edge_output; /* the thread's, while an edge is asked for */
};

static int read_file(void *context, const char *path, struct buffer *out, struct buffer *why)
{
	const struct fetcher *fetcher = context;
	AUTO_CLOSE int fd = -1;
	int error;

	if (!fetcher->reads_live && copies_add_bytes(fetcher->copies, path, out))
		return 0;
	fd = safe_open(AT_FDCWD, path, O_RDONLY | O_NONBLOCK, &(uid_t){OWN_RIGHTS});
	error = fd < 0 ? fd : file_read_all(fd, SAMPLE_BYTES_MAX, out);
	if (error < 0)
		buffer_printf(why, "can't read %s: %s", path, strerror(-error));
	return error;
}

static int get(void *context, const char *url, int64_t until_ns, struct source_reply *reply,
	       struct buffer *why)
{
	return http_get(((struct fetcher *)context)->http, url, until_ns, reply, why);
}

struct fetcher *fetcher_new(const struct fetcher_setup *setup, struct buffer *why)
{
	struct fetcher *fetcher = xcalloc(1, sizeof(*fetcher));
	const struct own_source *source = setup->source;

	fetcher->setup = *setup;
	fetcher->due_ns = NEVER;
	fetcher->state = xcalloc(1, source->state_size);
	fetcher->done = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	sem_init(&fetcher->asked, 0, 0);
	sem_init(&fetcher->started, 0, 0);
	pthread_mutex_init(&fetcher->lock, NULL);
	pthread_cond_init(&fetcher->edge_done, NULL);
	if (fetcher->done < 0)
		buffer_printf(why, "%s; see ulimit -n", strerror(errno));
	else if ((!source->uses_http || (fetcher->http = http_new(setup->http, why))) &&
		 (!source->open ||
		  source->open(fetcher->state, setup->argv,
			       &(struct source_io){fetcher, read_file, get, .due_ns = NEVER},
			       why) == 0))
		return fetcher;
	fetcher_free(fetcher);
	return NULL;
}

static bool sample(struct fetcher *fetcher, int64_t now_ns, bool is_edge, struct buffer *out,
		   struct buffer *why)
{
	struct source_io io = {fetcher, read_file, get, fetcher->due_ns, now_ns, is_edge};

	buffer_resize(out, 0);
	fetcher->reads_live = is_edge;
	return fetcher->setup.source->sample(fetcher->state, fetcher->setup.argv, &io, out, why) >=
	       0;
}

static void hand_in(struct fetcher *fetcher, enum stream stream, const struct buffer *text)
{
	pthread_mutex_lock(&fetcher->lock);
	if (fetcher->waiting_bytes < WAITING_BYTES_MAX) {
		struct waiting waiting = {fetcher->ended_ns, stream, {0}};

		buffer_add(&waiting.text, text->data, text->size);
		ARRAY_ADD(fetcher->waiting, waiting);
		fetcher->waiting_bytes += text->size;
	}
	pthread_mutex_unlock(&fetcher->lock);
}

static void take_sample(struct fetcher *fetcher, struct buffer *out)
{
	AUTO_BUFFER struct buffer why = {0};
	bool is_cancelled;

	fetcher->began_ns = clock_now_ns();
	fetcher->has_failed = !sample(fetcher, fetcher->began_ns, false, out, &why);
	fetcher->ended_ns = clock_now_ns();
	fetcher->window_ns = fetcher->setup.source->is_quick && fetcher->good_began_ns
				     ? fetcher->began_ns - fetcher->good_began_ns
				     : 0;
	if (!fetcher->has_failed) {
		fetcher->good_began_ns = fetcher->began_ns;
		fetcher->good_ended_ns = fetcher->ended_ns;
	}
	is_cancelled = fetcher->is_cancelled;
	if (!is_cancelled && why.size > 0) {
		buffer_add_text(&why, "\n");
		hand_in(fetcher, STREAM_MESSAGES, &why);
	}
	fetcher->has_output = !is_cancelled && !fetcher->has_failed && out->size > 0;
	if (fetcher->has_output)
		hand_in(fetcher, STREAM_SAMPLES, out);
	eventfd_write(fetcher->done, 1);
}

/* Whatever is wrong will be told at the next barrier. */
static void take_edge(struct fetcher *fetcher)
{
	AUTO_BUFFER struct buffer why = {0};
	int64_t now_ns = clock_now_ns();
	bool is_read = fetcher->good_began_ns &&
		       sample(fetcher, now_ns, true, &fetcher->edge_output, &why);

	pthread_mutex_lock(&fetcher->lock);
	fetcher->has_edge = is_read && fetcher->edge_output.size <= EVENT_PAYLOAD_MAX;
	fetcher->edge = (struct event_edge){
		.instant_ns = now_ns, now_ns - fetcher->good_began_ns, fetcher->good_ended_ns};
	fetcher->is_edge_asked = false;
	pthread_mutex_unlock(&fetcher->lock);
	pthread_cond_signal(&fetcher->edge_done);
}

static void *run(void *context)
{
	struct fetcher *fetcher = context;
	AUTO_BUFFER struct buffer out = {0};

	pthread_setname_np(pthread_self(), "fetcher");
	fetcher->tid = gettid();
	/* A workload waits for its edges, so they go ahead of whatever keeps the machine busy. */
	if (fetcher->setup.source->is_quick)
		setpriority(PRIO_PROCESS, (id_t)fetcher->tid, -10);
	fetcher->is_running = true;
	sem_post(&fetcher->started);
	while (!fetcher->is_stopping) {
		if (sem_wait(&fetcher->asked) < 0 || fetcher->is_stopping)
			continue;
		if (atomic_exchange(&fetcher->is_sample_asked, false))
			take_sample(fetcher, &out);
		else
			take_edge(fetcher);
	}
	return NULL;
}

int fetcher_start(struct fetcher *fetcher, const struct copies *copies)
{
	int error;

	fetcher->copies = copies;
	if (fetcher->tid) {
		fetcher->good_began_ns = fetcher->good_ended_ns = 0;
		return 0;
	}
	error = -pthread_create(&fetcher->thread, NULL, run, fetcher);
	while (error == 0 && sem_wait(&fetcher->started) < 0)
		;
	return error;
}

bool fetcher_is_idle(struct fetcher *fetcher)
{
	bool is_idle;

	pthread_mutex_lock(&fetcher->lock);
	is_idle = !fetcher->is_edge_asked && !fetcher->is_result_due;
	pthread_mutex_unlock(&fetcher->lock);
	return is_idle;
}

void fetcher_stop(struct fetcher *fetcher)
{
	struct timespec until = clock_timespec(clock_read_ns(CLOCK_REALTIME) + STOP_PATIENCE_NS);

	if (!fetcher || !fetcher->tid || fetcher->is_stopping)
		return;
	fetcher->is_running = false;
	fetcher->is_stopping = true;
	fetcher_cancel(fetcher);
	sem_post(&fetcher->asked);
	if (pthread_timedjoin_np(fetcher->thread, NULL, &until) == 0)
		fetcher->tid = 0;
}

void fetcher_free(struct fetcher *fetcher)
{
	if (!fetcher || fetcher->tid)
		return;
	if (fetcher->setup.source->close)
		fetcher->setup.source->close(fetcher->state);
	http_free(fetcher->http);
	close_fd(&fetcher->done);
	ARRAY_EACH (each, fetcher->waiting)
		buffer_free(&each->text);
	free(fetcher->waiting.at);
	buffer_free(&fetcher->edge_output);
	free(fetcher->state);
	free(fetcher);
}

pid_t fetcher_thread(const struct fetcher *fetcher)
{
	return fetcher ? fetcher->tid : 0;
}

int fetcher_fd(const struct fetcher *fetcher)
{
	return fetcher->done;
}

static void set_cancelled(struct fetcher *fetcher, bool cancelled)
{
	fetcher->is_cancelled = cancelled;
	if (fetcher->http)
		http_set_cancelled(fetcher->http, cancelled);
}

void fetcher_set_due(struct fetcher *fetcher, int64_t due_ns)
{
	fetcher->due_ns = due_ns;
}

void fetcher_begin(struct fetcher *fetcher)
{
	set_cancelled(fetcher, false);
	fetcher->is_result_due = true;
	fetcher->is_sample_asked = true;
	sem_post(&fetcher->asked);
}

void fetcher_cancel(struct fetcher *fetcher)
{
	set_cancelled(fetcher, true);
}

struct fetched fetcher_take_result(struct fetcher *fetcher)
{
	eventfd_t ignored;

	eventfd_read(fetcher->done, &ignored);
	fetcher->is_result_due = false;
	return (struct fetched){fetcher->has_failed, fetcher->is_cancelled, fetcher->has_output,
				fetcher->began_ns,   fetcher->ended_ns,     fetcher->window_ns};
}

bool fetcher_take_output(struct fetcher *fetcher, int64_t until_ns, enum stream *stream,
			 struct buffer *text)
{
	bool has_any;

	pthread_mutex_lock(&fetcher->lock);
	has_any = fetcher->waiting.count > 0 && fetcher->waiting.at[0].ended_ns <= until_ns;
	if (has_any) {
		*stream = fetcher->waiting.at[0].stream;
		*text = fetcher->waiting.at[0].text;
		fetcher->waiting_bytes -= text->size;
		ARRAY_REMOVE(fetcher->waiting, 0);
	}
	pthread_mutex_unlock(&fetcher->lock);
	return has_any;
}

bool fetcher_ask_edge(struct fetcher *fetcher)
{
	bool asks;

	pthread_mutex_lock(&fetcher->lock);
	asks = fetcher->setup.source->is_quick && fetcher->is_running && !fetcher->is_edge_asked;
	fetcher->is_edge_asked |= asks;
	pthread_mutex_unlock(&fetcher->lock);
	if (asks)
		sem_post(&fetcher->asked);
	return asks;
}

bool fetcher_await_edge(struct fetcher *fetcher, int64_t until_ns, struct event *event)
{
	struct timespec until = clock_timespec(until_ns + clock_wall_offset_ns());
	bool is_read;

	pthread_mutex_lock(&fetcher->lock);
	while (fetcher->is_edge_asked &&
	       pthread_cond_timedwait(&fetcher->edge_done, &fetcher->lock, &until) == 0)
		;
	is_read = !fetcher->is_edge_asked && fetcher->has_edge;
	if (is_read) {
		fetcher->edge.cause = event->edge.cause;
		fetcher->edge.at_ns = event->edge.at_ns;
		event->edge = fetcher->edge;
		event->data = fetcher->edge_output.data;
		event->size = fetcher->edge_output.size;
	}
	pthread_mutex_unlock(&fetcher->lock);
	return is_read;
}
