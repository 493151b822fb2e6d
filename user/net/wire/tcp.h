/*
 * TCP sockets by HOST:PORT. Without a key, they reach and serve only loopback. Every socket is
 * non-blocking. A failure returns a negative errno, and adds the reason to `why`.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"

struct endpoint {
	char text[80];
};

/* Makes no socket. A listener's address may also be PORT, on loopback, or :PORT, everywhere. */
int tcp_check(const char *address, bool is_listener, bool has_key, struct buffer *why);
int tcp_listen(const char *address, bool has_key, struct buffer *why);
int tcp_connect(const char *address, bool has_key, int64_t patience_ns, struct buffer *why);
/* Unlike the others, it gives no reason for a failure. */
int tcp_accept(int listener);
struct endpoint tcp_own_name(int fd);
struct endpoint tcp_peer_name(int fd);
