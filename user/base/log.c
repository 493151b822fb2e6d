#include "base/log.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

#define ERASE_LINE "\r\033[K"

/* Standard error is one for the process, and so is what it shows. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char status[256];

static void show(const char *message, const char *next_status)
{
	AUTO_BUFFER struct buffer out = {0};

	pthread_mutex_lock(&lock);
	if (status[0])
		buffer_add_text(&out, ERASE_LINE);
	if (message) {
		buffer_add_text(&out, "lockstep: ");
		text_add_printable(&out, message, strlen(message));
		buffer_add_text(&out, "\n");
	}
	if (next_status)
		snprintf(status, sizeof(status), "%s", next_status);
	text_add_printable(&out, status, strlen(status));
	file_write_all(STDERR_FILENO, out.data, out.size);
	pthread_mutex_unlock(&lock);
}

void log_line(const char *format, ...)
{
	int saved_errno = errno;
	char message[4096];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	show(message, NULL);
	errno = saved_errno;
}

void log_status(const char *line)
{
	show(NULL, line);
}

void log_lines(const char *subject, const struct strings *lines)
{
	for (size_t i = 0; i < lines->count; i++)
		log_line("%s%s%s", subject ? subject : "", subject ? ": " : "", lines->items[i]);
}
