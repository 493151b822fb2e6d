#include "net/wire/tcp.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"

#define SOCKET_FLAGS (SOCK_CLOEXEC | SOCK_NONBLOCK)

static void free_addresses(struct addrinfo **addresses)
{
	if (*addresses)
		freeaddrinfo(*addresses);
}

#define AUTO_ADDRESSES __attribute__((cleanup(free_addresses)))

static int explain(int error, const char *reason, struct buffer *why)
{
	buffer_add_text(why, reason ? reason : strerror(-error));
	return error;
}

static bool is_loopback(const struct addrinfo *address)
{
	const struct sockaddr_in6 *six = (const struct sockaddr_in6 *)address->ai_addr;
	const struct sockaddr_in *four = (const struct sockaddr_in *)address->ai_addr;

	if (address->ai_family == AF_INET)
		return ntohl(four->sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
	return address->ai_family == AF_INET6 && IN6_IS_ADDR_LOOPBACK(&six->sin6_addr);
}

static int resolve(const char *address, bool is_listener, bool has_key, struct addrinfo **out,
		   struct buffer *why)
{
	struct addrinfo hints = {.ai_socktype = SOCK_STREAM,
				 .ai_flags = AI_NUMERICSERV | AI_PASSIVE};
	const char *start = address + (text_starts_with(address, "tcp://") ? strlen("tcp://") : 0);
	const char *colon = strrchr(start, ':');
	const char *port = colon ? colon + 1 : start;
	size_t bracket = colon && *start == '[' && colon[-1] == ']';
	AUTO_FREE char *host =
		colon ? xstrndup(start + bracket, (size_t)(colon - start) - 2 * bracket)
		      : xstrdup("127.0.0.1");
	int64_t number;
	int error;

	if (units_parse_integer(port, &number) < 0 || (!bracket && strchr(host, ':')) ||
	    (!is_listener && (!colon || !*host)))
		return explain(-EINVAL, "write HOST:PORT, or [ADDRESS]:PORT for IPv6", why);
	if (number < !is_listener || number > UINT16_MAX)
		return explain(-EINVAL, "a port is from 1 to 65535", why);
	error = getaddrinfo(*host ? host : NULL, port, &hints, out);
	if (error)
		return explain(error == EAI_AGAIN ? -EAGAIN : -ENOENT, gai_strerror(error), why);
	for (const struct addrinfo *each = *out; each && !has_key; each = each->ai_next)
		if (!is_loopback(each))
			return explain(-EACCES,
				       "beyond loopback a key is required; give both ends "
				       "the same --key FILE",
				       why);
	return 0;
}

int tcp_check(const char *address, bool is_listener, bool has_key, struct buffer *why)
{
	AUTO_ADDRESSES struct addrinfo *addresses = NULL;

	return resolve(address, is_listener, has_key, &addresses, why);
}

static void set_option(int fd, int level, int name, int value)
{
	setsockopt(fd, level, name, &value, sizeof(value));
}

/* Keepalives detect a vanished peer in about half a minute, even on an idle connection. */
static int tune(int fd)
{
	set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
	set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
	set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, 10);
	set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, 3);
	set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, 7);
	return fd;
}

static int listen_on(const struct addrinfo *address)
{
	AUTO_CLOSE int fd = socket(address->ai_family, SOCK_STREAM | SOCKET_FLAGS, 0);

	if (fd < 0)
		return -errno;
	set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1);
	if (address->ai_family == AF_INET6)
		set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0);
	if (bind(fd, address->ai_addr, address->ai_addrlen) < 0 || listen(fd, SOMAXCONN) < 0)
		return -errno;
	return take_fd(&fd);
}

int tcp_listen(const char *address, bool has_key, struct buffer *why)
{
	AUTO_ADDRESSES struct addrinfo *addresses = NULL;
	int fd = resolve(address, true, has_key, &addresses, why);
	/* IPv6's wildcard takes IPv4 too. Of a name's addresses, IPv4's is the one people try. */
	int preferred = *address == ':' ? AF_INET6 : AF_INET;

	if (fd < 0)
		return fd;
	for (int pass = 0; pass < 2; pass++) {
		for (const struct addrinfo *each = addresses; each; each = each->ai_next) {
			if ((each->ai_family == preferred) == pass)
				continue;
			fd = listen_on(each);
			if (fd >= 0 || fd == -EADDRINUSE)
				return fd < 0 ? explain(fd, NULL, why) : fd;
		}
	}
	return explain(fd, NULL, why);
}

static int connect_to(const struct addrinfo *address, int64_t patience_ns)
{
	AUTO_CLOSE int fd = socket(address->ai_family, SOCK_STREAM | SOCKET_FLAGS, 0);
	struct pollfd ready = {.fd = fd, .events = POLLOUT};
	int error = 0;

	if (fd < 0 ||
	    (connect(fd, address->ai_addr, address->ai_addrlen) < 0 && errno != EINPROGRESS))
		return -errno;
	if (poll(&ready, 1, (int)(patience_ns / MS)) <= 0)
		return -ETIMEDOUT;
	getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof(error)});
	return error ? -error : tune(take_fd(&fd));
}

int tcp_connect(const char *address, bool has_key, int64_t patience_ns, struct buffer *why)
{
	AUTO_ADDRESSES struct addrinfo *addresses = NULL;
	int fd = resolve(address, false, has_key, &addresses, why);

	if (fd < 0)
		return fd;
	for (const struct addrinfo *each = addresses; each; each = each->ai_next) {
		fd = connect_to(each, patience_ns);
		if (fd >= 0)
			return fd;
	}
	return explain(fd, NULL, why);
}

int tcp_accept(int listener)
{
	int fd = accept4(listener, NULL, NULL, SOCKET_FLAGS);

	return fd < 0 ? -errno : tune(fd);
}

static struct endpoint name_of(int fd, bool of_peer)
{
	struct sockaddr_storage storage = {0};
	struct sockaddr *address = (struct sockaddr *)&storage;
	socklen_t size = sizeof(storage);
	struct endpoint name = {"an unknown address"};
	char host[64];
	char port[8];

	if ((of_peer ? getpeername(fd, address, &size) : getsockname(fd, address, &size)) == 0 &&
	    getnameinfo(address, size, host, sizeof(host), port, sizeof(port),
			NI_NUMERICHOST | NI_NUMERICSERV) == 0)
		snprintf(name.text, sizeof(name.text), strchr(host, ':') ? "[%s]:%s" : "%s:%s",
			 host, port);
	return name;
}

struct endpoint tcp_own_name(int fd)
{
	return name_of(fd, false);
}

struct endpoint tcp_peer_name(int fd)
{
	return name_of(fd, true);
}
