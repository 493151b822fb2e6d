#include "net/wire/link.h"

#include <errno.h>
#include <openssl/err.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/memory.h"

#define READ_BYTES (64 << 10)
#define TLS_HANDSHAKE 0x16

struct link {
	int fd;
	SSL *tls;
	bool is_server;
	bool has_heard;
	struct buffer in;
	size_t in_used;
	struct buffer out;
	struct buffer sealed; /* `out` after TLS */
	struct frame frame;
	int send_error;
	int error;
	const char *why;
};

static int fail(struct link *link, int error, const char *why)
{
	if (link->error == 0) {
		link->error = error;
		link->why = why;
	}
	return link->error;
}

struct link *link_new(int fd, const struct key *key, bool is_server)
{
	struct link *link = xcalloc(1, sizeof(*link));

	link->fd = fd;
	link->is_server = is_server;
	link->tls = key ? key_start_session(key, is_server) : NULL;
	if (key && !link->tls)
		link->send_error = fail(link, -ENOMEM, NULL);
	return link;
}

void link_free(struct link *link)
{
	if (!link)
		return;
	SSL_free(link->tls);
	close(link->fd);
	frame_clear(&link->frame);
	buffer_free(&link->in);
	buffer_free(&link->out);
	buffer_free(&link->sealed);
	free(link);
}

int link_fd(const struct link *link)
{
	return link->fd;
}

short link_interest(const struct link *link)
{
	bool has_bytes = (link->tls ? link->sealed.size : link->out.size) > 0;

	return has_bytes && !link->send_error ? POLLIN | POLLOUT : POLLIN;
}

void link_send_message(struct link *link, json_t *message)
{
	frame_add_message(&link->out, message);
}

void link_send_event(struct link *link, const char *encoded, size_t size)
{
	frame_add_event(&link->out, encoded, size);
}

size_t link_unsent(const struct link *link)
{
	return link->out.size + link->sealed.size;
}

static void check_tls(struct link *link, int result)
{
	int error = SSL_get_error(link->tls, result);

	if (error == SSL_ERROR_ZERO_RETURN)
		fail(link, -EPIPE, NULL);
	else if (error != SSL_ERROR_WANT_READ && link->has_heard &&
		 !SSL_is_init_finished(link->tls))
		fail(link, -EACCES, "the two ends have different keys; give both the same --key");
	else if (error != SSL_ERROR_WANT_READ)
		fail(link, -EBADMSG, "TLS failed");
	ERR_clear_error();
}

static void seal(struct link *link)
{
	BIO *sealed = SSL_get_wbio(link->tls);
	size_t size;

	if (link->out.size > 0 && !link->error) {
		int result = SSL_do_handshake(link->tls);

		if (result == 1)
			result = SSL_write_ex(link->tls, link->out.data, link->out.size, &size);
		if (result == 1)
			buffer_consume(&link->out, size);
		else
			check_tls(link, result);
	}
	size = BIO_ctrl_pending(sealed);
	if (size > 0 && BIO_read_ex(sealed, buffer_reserve(&link->sealed, size), size, &size))
		buffer_resize(&link->sealed, link->sealed.size + size);
}

void link_flush(struct link *link)
{
	struct buffer *wire = link->tls ? &link->sealed : &link->out;
	ssize_t sent;

	if (link->tls)
		seal(link);
	if (wire->size == 0 || link->send_error)
		return;
	sent = send(link->fd, wire->data, wire->size, MSG_DONTWAIT | MSG_NOSIGNAL);
	if (sent >= 0)
		buffer_consume(wire, (size_t)sent);
	else if (errno != EAGAIN && errno != EINTR)
		link->send_error = -errno;
}

/* The first byte tells TLS from a plain frame, so each end can say which of them lacks the key. */
static int check_first_byte(struct link *link, char first)
{
	const char *why = link->tls ? "the other end has no key; give both the same --key"
				    : "the other end uses a key; give both the same --key";

	link->has_heard = true;
	if (first != (link->tls ? FRAME_MESSAGE : TLS_HANDSHAKE))
		return 0;
	if (link->is_server) {
		SSL_free(link->tls);
		link->tls = NULL;
		link_send_message(link, message_error("key", "it needs a key; give both ends the "
							     "same --key"));
		link_flush(link);
	}
	return fail(link, -EACCES, why);
}

static void unseal(struct link *link, const char *bytes, size_t size)
{
	BIO_write(SSL_get_rbio(link->tls), bytes, (int)size);
	while (SSL_read_ex(link->tls, buffer_reserve(&link->in, READ_BYTES), READ_BYTES, &size))
		buffer_resize(&link->in, link->in.size + size);
	check_tls(link, 0);
	/* The handshake's next step, or its alert. */
	link_flush(link);
}

/* Returns whether anything arrived. */
static bool receive(struct link *link)
{
	char bytes[READ_BYTES];
	ssize_t got = recv(link->fd, bytes, sizeof(bytes), MSG_DONTWAIT);

	if (got < 0 && errno != EAGAIN && errno != EINTR)
		fail(link, errno == ECONNRESET ? -EPIPE : -errno, NULL);
	else if (got == 0 || (got < 0 && link->send_error))
		fail(link, link->send_error ? link->send_error : -EPIPE, NULL);
	if (got <= 0 || (!link->has_heard && check_first_byte(link, bytes[0]) < 0))
		return false;
	buffer_consume(&link->in, link->in_used);
	link->in_used = 0;
	if (link->tls)
		unseal(link, bytes, (size_t)got);
	else
		buffer_add(&link->in, bytes, (size_t)got);
	return true;
}

int link_read(struct link *link, const struct frame **frame)
{
	/* One recv() a call, so that a peer that never pauses can't keep the caller here. */
	for (int attempt = 0;; attempt++) {
		ssize_t used = frame_decode(buffer_text(&link->in) + link->in_used,
					    link->in.size - link->in_used, &link->frame);

		if (used < 0)
			return fail(link, (int)used, NULL);
		if (used > 0) {
			link->in_used += (size_t)used;
			*frame = &link->frame;
			return 1;
		}
		if (attempt > 0 || link->error || !receive(link))
			return link->error;
	}
}

int link_await(struct link *link, int64_t deadline_ns, const struct frame **frame)
{
	for (;;) {
		struct pollfd ready = {.fd = link->fd};
		int got;

		link_flush(link);
		got = link_read(link, frame);
		if (got != 0)
			return got;
		if (clock_now_ns() >= deadline_ns)
			return -ETIMEDOUT;
		ready.events = link_interest(link);
		poll(&ready, 1, clock_timeout_ms(deadline_ns));
	}
}

const char *link_explain(const struct link *link, int error)
{
	if (link->why && error == link->error)
		return link->why;
	switch (error) {
	case -EPIPE:
		return "the other end closed the connection";
	case -ETIMEDOUT:
		return "the other end does not answer";
	case -EBADMSG:
		return "what arrived is not lockstep's protocol";
	case -EMSGSIZE:
		return "a frame is over the size limit";
	default:
		return strerror(-error);
	}
}
