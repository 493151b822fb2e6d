#include "net/wire/client.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "net/wire/local_socket.h"
#include "net/wire/tcp.h"

#define PATIENCE_NS (10 * SECOND)

bool client_is_remote(const char *where)
{
	return text_starts_with(where, "tcp://");
}

int client_ask(struct client *client, json_t *request, int64_t patience_ns,
	       const struct frame **answer)
{
	int got;

	link_send_message(client->link, request);
	got = link_await(client->link, clock_now_ns() + patience_ns, answer);
	if (got < 0)
		return log_fail(got, "can't talk to the run %s: %s", client->where,
				link_explain(client->link, got));
	if (frame_is(*answer, "error"))
		return log_fail(-EPROTO, "the run %s refuses: %s", client->where,
				frame_text(*answer, "message", "it gives no reason"));
	return 0;
}

static int greet(struct client *client, const char *where, int fd)
{
	const struct frame *hello;
	int error;

	client->where = xstrdup(where);
	client->link = link_new(fd, client->key, false);
	error = client_ask(client, message_hello("client"), PATIENCE_NS, &hello);
	if (error < 0)
		return error;
	if (strcmp(frame_text(hello, "role", ""), "run") != 0)
		return log_fail(-EPROTO,
				"%s is a %.40s, not a run; give the address of a run's --listen",
				where, frame_text(hello, "role", "stranger"));
	return 0;
}

int client_adopt(struct client *client, const char *where, int fd)
{
	*client = (struct client){0};
	return greet(client, where, fd);
}

static int refuse_local(const char *where, int error)
{
	if (error == -ECONNREFUSED && *where != '@')
		return log_fail(error, "the run %s has died; use lockstep recover", where);
	if (error == -ECONNREFUSED || (error == -ENOENT && access(where, F_OK) == 0))
		return log_fail(error, "no run is in progress in %s", where);
	return log_fail(error, "can't reach the run %s: %s", where, strerror(-error));
}

int client_open(struct client *client, const char *where, const char *key_file)
{
	AUTO_BUFFER struct buffer why = {0};
	int fd;

	*client = (struct client){0};
	if (!client_is_remote(where)) {
		fd = local_socket_connect(where);
		return fd < 0 ? refuse_local(where, fd) : greet(client, where, fd);
	}
	fd = key_load(key_file, &client->key);
	if (fd < 0)
		return fd;
	fd = tcp_connect(where, key_file != NULL, PATIENCE_NS, &why);
	if (fd < 0)
		return log_fail(fd, "can't connect to %s: %s", where, why.data);
	return greet(client, where, fd);
}

void client_close(struct client *client)
{
	link_free(client->link);
	key_free(client->key);
	free(client->where);
	*client = (struct client){0};
}
