#include "base/fdpass.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

union control {
	struct cmsghdr header;
	char space[CMSG_SPACE(sizeof(int))];
};

int fdpass_send(int socket, const void *message, size_t size, int fd)
{
	struct iovec part = {(void *)message, size};
	struct msghdr whole = {.msg_iov = &part, .msg_iovlen = 1};
	union control control = {.space = {0}};

	if (fd >= 0) {
		control.header.cmsg_len = CMSG_LEN(sizeof(fd));
		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
		whole.msg_control = &control;
		whole.msg_controllen = sizeof(control);
	}
	return sendmsg(socket, &whole, MSG_NOSIGNAL) < 0 ? -errno : 0;
}

int fdpass_receive(int socket, void *message, size_t size, int *fd, int flags)
{
	struct iovec part = {message, size};
	union control control = {.space = {0}};
	struct msghdr whole = {
		.msg_iov = &part,
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};
	ssize_t got = recvmsg(socket, &whole, flags | MSG_CMSG_CLOEXEC);

	*fd = -1;
	if (got < 0)
		return errno == ECONNRESET ? 0 : -errno;
	if (whole.msg_controllen > 0 && control.header.cmsg_type == SCM_RIGHTS)
		memcpy(fd, CMSG_DATA(&control.header), sizeof(*fd));
	return got > 0;
}
