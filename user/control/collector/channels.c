#include "control/collector/channels.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "base/log.h"
#include "base/memory.h"

/* Tools cut their lines to the window's width, and repeat their headers at its height. */
static const struct winsize window = {.ws_row = 10000, .ws_col = 1000};

static int open_pty(struct channels *channels, enum stream stream, const struct user *user)
{
	int reader = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
	int writer;
	struct termios modes;

	channels->readers[stream] = reader;
	if (reader < 0 || unlockpt(reader) < 0)
		return -errno;
	writer = channels->writers[stream] =
		ioctl(reader, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
	if (writer < 0 || tcgetattr(writer, &modes) < 0)
		return -errno;
	cfmakeraw(&modes);
	if (tcsetattr(writer, TCSANOW, &modes) < 0 || ioctl(writer, TIOCSWINSZ, &window) < 0)
		return -errno;
	/* A script may open /dev/stdout anew. */
	if (user->name)
		(void)!fchown(writer, user->uid, user->gid);
	return 0;
}

int channels_open(struct channels *channels, const struct collector_spec *spec)
{
	int error = 0;

	*channels = CHANNELS_NONE;
	if (spec->pid || spec->source || (spec->has_no_process && !spec->is_capture))
		return 0;
	if (spec->samples_on_stdout || spec->samples_on_stderr)
		error = open_pty(channels, STREAM_SAMPLES, &spec->user);
	if (error == 0 && !(spec->samples_on_stdout && spec->samples_on_stderr))
		error = open_pty(channels, STREAM_MESSAGES, &spec->user);
	if (error < 0)
		return log_fail(
			error, "can't open a pty for %s: %s; see %s", spec->name, strerror(-error),
			error == -EMFILE ? "ulimit -n" : "/dev/pts and the sysctl kernel.pty.max");
	return 0;
}

void channels_close(struct channels *channels)
{
	for (int stream = 0; stream <= STREAM_MESSAGES; stream++) {
		close_fd(&channels->readers[stream]);
		close_fd(&channels->writers[stream]);
	}
}
