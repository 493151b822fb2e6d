#include "record/outlets.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/random.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "event/notice.h"
#include "net/serve/server.h"
#include "net/ship/sender.h"
#include "net/wire/local_socket.h"
#include "net/wire/tcp.h"
#include "record/directory.h"
#include "record/disk.h"
#include "record/flight.h"

#define SEND_BUFFER_DEFAULT (64 << 20)
#define SEND_WAIT_DEFAULT_NS (10 * SECOND)

/* In the order of closing: the server first, since it asks the flight recorder for snapshots. */
enum outlet {
	OUTLET_SERVER,
	OUTLET_DISK,
	OUTLET_FLIGHT,
	OUTLET_SENDER,
	OUTLETS
};

struct outlets {
	struct directory directory;
	char *run; /* its path, or @NAME if it has none */
	struct event_queue *input;
	struct key *key;
	struct sink *sinks[OUTLETS];
	bool has_socket_file;
};

static int open_storage(struct outlets *outlets, const struct outlets_setup *setup)
{
	const struct stream_config *config = setup->config;
	struct directory *directory = &outlets->directory;
	uint64_t unique = (uint64_t)clock_now_ns();
	int error;

	if (config->send && !config->output && !stream_config_has_ring(config)) {
		(void)!getrandom(&unique, sizeof(unique), GRND_NONBLOCK);
		outlets->run = xasprintf("@lockstep-%d-%08" PRIx32, getpid(), (uint32_t)unique);
		return 0;
	}
	error = directory_create(directory, config->output, setup->owner, setup->group);
	if (error < 0) {
		*directory = (struct directory){.fd = -1};
		return error;
	}
	outlets->run = xstrdup(directory->path);
	if (stream_config_has_ring(config))
		return flight_open(config, directory->fd, directory->name, setup->input,
				   &outlets->sinks[OUTLET_FLIGHT]);
	return disk_open(directory->fd, setup->input, &outlets->sinks[OUTLET_DISK]);
}

static void open_sender(struct outlets *outlets, const struct stream_config *config)
{
	struct sender_setup setup = {
		.address = config->send,
		.key = outlets->key,
		.buffer_bytes = (size_t)(config->send_buffer_bytes ?: SEND_BUFFER_DEFAULT),
		.patience_ns = config->send_wait_ns ?: SEND_WAIT_DEFAULT_NS,
		.is_only_copy = !outlets->sinks[OUTLET_DISK],
		.notices = outlets->input,
	};

	outlets->sinks[OUTLET_SENDER] = sender_open(&setup);
}

static int open_server(struct outlets *outlets, const struct outlets_setup *setup)
{
	const char *address = setup->config->listen;
	AUTO_BUFFER struct buffer why = {0};
	struct server_setup server = {
		.remote = address ? tcp_listen(address, outlets->key != NULL, &why) : -1,
		.directory = outlets->directory.fd,
		.key = outlets->key,
		.users = {setup->owner, setup->workload_user},
		.input = setup->input,
		.at_mark = setup->at_mark,
		.snapshot = outlets->sinks[OUTLET_FLIGHT] ? flight_request : NULL,
		.snapshot_context = outlets->sinks[OUTLET_FLIGHT],
	};

	if (address && server.remote < 0)
		return log_fail(server.remote, "can't listen on %s: %s", address, why.data);
	if (address)
		log_line("listening on %s", tcp_own_name(server.remote).text);
	server.local[0] = local_socket_listen_named(outlets->run);
	server.local[1] =
		outlets->directory.fd < 0 ? -1 : local_socket_listen_in(outlets->directory.fd);
	outlets->has_socket_file = server.local[1] >= 0;
	if (server.local[0] < 0 && server.local[1] < 0)
		log_line("can't make the run's control socket: %s; it can't take marks",
			 strerror(-server.local[0]));
	else if (outlets->directory.fd < 0)
		log_line("this run has no directory here; mark and events know it as %s",
			 outlets->run);
	outlets->sinks[OUTLET_SERVER] = server_open(&server);
	return 0;
}

int outlets_open(const struct outlets_setup *setup, struct outlets **out)
{
	struct outlets *outlets = xcalloc(1, sizeof(*outlets));
	int error = key_load(setup->config->key, &outlets->key);

	outlets->directory.fd = -1;
	outlets->input = setup->input;
	if (error == 0)
		error = open_storage(outlets, setup);
	if (error == 0)
		error = open_server(outlets, setup);
	if (error < 0) {
		json_auto_t *manifest = NULL;

		/*
		 * On a file system without shared locks, the directory may hold another host's run.
		 */
		outlets_close(outlets, error != -EEXIST, &manifest);
		return error;
	}
	if (setup->config->send)
		open_sender(outlets, setup->config);
	*out = outlets;
	return 0;
}

int outlets_directory(const struct outlets *outlets)
{
	return outlets->directory.fd;
}

const char *outlets_path(const struct outlets *outlets)
{
	return outlets->run;
}

const char *outlets_name(const struct outlets *outlets)
{
	return outlets->directory.name;
}

void outlets_write(struct outlets *outlets, const struct event *event)
{
	for (int i = 0; i < OUTLETS; i++)
		if (outlets->sinks[i])
			sink_write(outlets->sinks[i], event);
}

void outlets_cork(struct outlets *outlets, bool is_corked)
{
	for (int i = 0; i < OUTLETS; i++)
		if (outlets->sinks[i])
			event_queue_cork(outlets->sinks[i]->queue, is_corked);
}

void outlets_await_disk(struct outlets *outlets)
{
	if (outlets->sinks[OUTLET_DISK])
		disk_await_start(outlets->sinks[OUTLET_DISK]);
}

void outlets_snapshot(struct outlets *outlets)
{
	AUTO_CLOSE int answer = -1;

	if (!outlets->sinks[OUTLET_FLIGHT]) {
		notice_send(outlets->input, NO_COLLECTOR,
			    "SIGUSR1 is ignored: a snapshot needs --ring-size or --ring-time");
		return;
	}
	answer = flight_request(outlets->sinks[OUTLET_FLIGHT]);
	if (answer < 0)
		notice_send(outlets->input, NO_COLLECTOR, "can't take a snapshot now: %s",
			    strerror(-answer));
}

int outlets_close(struct outlets *outlets, bool discard, json_t **manifest)
{
	enum outlet store = outlets->sinks[OUTLET_DISK]     ? OUTLET_DISK
			    : outlets->sinks[OUTLET_FLIGHT] ? OUTLET_FLIGHT
							    : OUTLET_SENDER;
	bool is_stuck = false;
	int first_error = 0;

	*manifest = NULL;
	for (int i = 0; i < OUTLETS; i++)
		if (outlets->sinks[i])
			outlets->sinks[i]->is_abandoned = discard;
	if (outlets->has_socket_file)
		unlinkat(outlets->directory.fd, CONTROL_SOCKET, 0);
	for (enum outlet i = 0; i < OUTLETS; i++) {
		struct sink *sink = outlets->sinks[i];
		json_auto_t *other = NULL;
		int error = sink ? sink->ops->close(sink, i == store ? manifest : &other) : 0;

		first_error = first_error ?: error;
		is_stuck |= error == -EINPROGRESS;
	}
	/* A thread that could not be joined may still use the directory and the key. */
	if (is_stuck)
		return -EINPROGRESS;
	directory_close(&outlets->directory, discard);
	key_free(outlets->key);
	free(outlets->run);
	free(outlets);
	return first_error;
}
