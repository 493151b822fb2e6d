#include "base/log.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

#define ERASE_LINE "\r\033[K"

/* The process has one standard error, so this state is global too. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char status[256];

struct log_memory {
	char lines[8192];
};

static struct log_memory *shown;

struct log_memory *log_memory_new(void)
{
	void *memory = mmap(NULL, sizeof(struct log_memory), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

void log_skip_repeats(struct log_memory *memory)
{
	shown = memory;
}

static bool is_repeat(const char *message)
{
	size_t used = strlen(shown->lines);

	if (strstr(shown->lines, message))
		return true;
	snprintf(shown->lines + used, sizeof(shown->lines) - used, "%s\n", message);
	return false;
}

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
	if (!shown || !is_repeat(message))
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
