/* One fixed-size message on a local packet socket, with a descriptor if there is one to pass. */
#pragma once

#include <stddef.h>

/* `fd` is -1 for none, and is only lent. */
int fdpass_send(int socket, const void *message, size_t size, int fd);
/* Returns 1, 0 once the other end has closed, or a negative errno. `*fd` is -1 if none came. */
int fdpass_receive(int socket, void *message, size_t size, int *fd, int flags);
