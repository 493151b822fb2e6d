#include "run/stand_in.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int stand_in_open(struct stand_in *stand_in, int real, int *writer)
{
	int ends[2];

	*stand_in = (struct stand_in){.real = real, .reader = -1};
	stand_in->is_terminal = tcgetattr(real, &stand_in->modes) == 0;
	if ((stand_in->is_terminal ? openpty(&ends[0], &ends[1], NULL, &stand_in->modes, NULL)
				   : pipe(ends)) < 0)
		return -errno;
	fcntl(ends[0], F_SETFD, FD_CLOEXEC);
	fcntl(ends[1], F_SETFD, FD_CLOEXEC);
	stand_in->reader = ends[0];
	*writer = ends[1];
	/* A script may open /dev/stdout anew, as another user. */
	fchmod(*writer, 0622);
	stand_in_match_size(stand_in);
	return 0;
}

/* A pty has its own idea of the speed and the control flags. */
static bool are_alike(const struct termios *a, const struct termios *b)
{
	return a->c_iflag == b->c_iflag && a->c_oflag == b->c_oflag && a->c_lflag == b->c_lflag &&
	       memcmp(a->c_cc, b->c_cc, sizeof(a->c_cc)) == 0;
}

/* A job in the background must leave the modes to the shell. Its own wait until it is back. */
void stand_in_match_modes(struct stand_in *stand_in)
{
	struct termios own = {0}, real = {0};
	pid_t foreground;

	if (!stand_in->is_terminal || tcgetattr(stand_in->reader, &own) < 0 ||
	    tcgetattr(stand_in->real, &real) < 0 || are_alike(&own, &real))
		return;
	foreground = tcgetpgrp(stand_in->real);
	if (foreground >= 0 && foreground != getpgrp())
		return;
	own.c_cflag = real.c_cflag;
	stand_in->modes = are_alike(&own, &stand_in->modes) ? real : own;
	tcsetattr(stand_in->real, TCSANOW, &stand_in->modes);
	tcsetattr(stand_in->reader, TCSANOW, &stand_in->modes);
}

void stand_in_match_size(const struct stand_in *stand_in)
{
	struct winsize size;

	if (stand_in->is_terminal && ioctl(stand_in->real, TIOCGWINSZ, &size) == 0)
		ioctl(stand_in->reader, TIOCSWINSZ, &size);
}

/* The pty has put a CR before each newline, and the real terminal will do so again. */
static size_t drop_added_returns(char *data, size_t size)
{
	size_t kept = 0;

	for (size_t i = 0; i < size; i++)
		if (data[i] != '\r' || i + 1 == size || data[i + 1] != '\n')
			data[kept++] = data[i];
	return kept;
}

long stand_in_read(struct stand_in *stand_in, char *data, size_t room)
{
	tcflag_t adds_returns = OPOST | ONLCR;
	ssize_t got = read(stand_in->reader, data, room - stand_in->is_terminal);
	int waiting = 0;

	stand_in_match_modes(stand_in);
	if (got <= 0 || !stand_in->is_terminal ||
	    (stand_in->modes.c_oflag & adds_returns) != adds_returns)
		return got > 0 ? got : -1;
	/* A read may end between the two. Polling waits for the bytes that are in transit. */
	while (data[got - 1] == '\r' && (size_t)got < room &&
	       poll(&(struct pollfd){.fd = stand_in->reader, .events = POLLIN}, 1, 0) > 0 &&
	       ioctl(stand_in->reader, FIONREAD, &waiting) == 0 && waiting > 0 &&
	       read(stand_in->reader, data + got, 1) == 1)
		got++;
	return (long)drop_added_returns(data, (size_t)got);
}
