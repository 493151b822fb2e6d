/* Frames over a socket, with TLS if there is a key. Only link_await() ever waits. */
#pragma once

#include "net/wire/frame.h"
#include "net/wire/key.h"

struct link;

/* Takes over the socket. The key is lent, and NULL for none. */
struct link *link_new(int fd, const struct key *key, bool is_server);
void link_free(struct link *link);
int link_fd(const struct link *link);
/* What to poll() for. */
short link_interest(const struct link *link);

/* These two only queue. The message's reference is taken over. */
void link_send_message(struct link *link, json_t *message);
void link_send_event(struct link *link, const char *encoded, size_t size);
/* Sends what the socket takes. A failure shows in link_read(), after what had arrived. */
void link_flush(struct link *link);
/* The bytes that are queued. The caller bounds them. */
size_t link_unsent(const struct link *link);

/*
 * Returns 1 with a frame that is lent until the next call, 0 if none has arrived, or a negative
 * errno: -EPIPE when the other end has closed, -EACCES for trouble with the key.
 */
int link_read(struct link *link, const struct frame **frame);
/* Flushes and reads until there is a frame. Returns 1, or a negative errno such as -ETIMEDOUT. */
int link_await(struct link *link, int64_t deadline_ns, const struct frame **frame);
/* Puts an error of the two into words. */
const char *link_explain(const struct link *link, int error);
