#include "read/saved/log_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/number.h"
#include "base/text.h"

#define CHUNK_BYTES (64 << 10)
#define PIPE_IT ", and give - as the file"

/* Files that are easily taken for logs, by their first bytes. */
static const struct {
	const char *magic, *what;
} binaries[] = {
	{"\x1f\x8b", "is compressed; pipe it through zcat" PIPE_IT},
	{"\xfd"
	 "7zXZ",
	 "is compressed; pipe it through xzcat" PIPE_IT},
	{"\x28\xb5\x2f\xfd", "is compressed; pipe it through zstdcat" PIPE_IT},
	{"BZh9", "is compressed; pipe it through bzcat" PIPE_IT},
	{"PK\x03\x04", "is a zip archive or a workbook; unpack it, or save it as CSV"},
	{"\x96\xd5", "is sysstat's binary data; print it with sar -A -f FILE" PIPE_IT},
	{"\xd5\x96", "is sysstat's binary data; print it with sar -A -f FILE" PIPE_IT},
	{"\xef\xbe\xed\xfe", "is atop's binary data; print it with atop -r FILE -P ALL" PIPE_IT},
	{"PERFILE2", "is perf's binary data; lockstep reads the text of perf stat -I"},
};

int log_file_open(struct log_file *file, const char *path)
{
	bool is_input = strcmp(path, "-") == 0;

	*file = (struct log_file){
		.name = is_input ? "standard input" : path,
		.fd = is_input ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC),
	};
	return file->fd < 0 ? log_fail(-errno, "can't open %s: %s", path, strerror(errno)) : 0;
}

/* Windows saves redirected output as UTF-16. */
static int look_at_start(struct log_file *file)
{
	const char *start = file->bytes.data;

	for (size_t i = 0; i < COUNT_OF(binaries); i++)
		if (text_starts_with(start, binaries[i].magic))
			return log_fail(-ENODATA, "%s %s", file->name, binaries[i].what);
	if (!text_starts_with(start, "\xff\xfe") && !text_starts_with(start, "\xfe\xff"))
		return 0;
	/* These two are built into glibc, so a static program has them too. */
	file->converter = iconv_open("UTF-8", *start == '\xff' ? "UNICODELITTLE" : "UNICODEBIG");
	file->is_converted = file->converter != (iconv_t)-1;
	return file->is_converted
		       ? 0
		       : log_fail(-ENODATA, "%s is in UTF-16; convert it to UTF-8", file->name);
}

/* Leaves a character that is cut for the next call. */
static void convert(struct log_file *file)
{
	char *from = file->bytes.data;
	size_t left = file->bytes.size;
	int error = E2BIG;

	while (left >= 2 && error != EINVAL) {
		char text[4096], *to = text;
		size_t room = sizeof(text);

		error = iconv(file->converter, &from, &left, &to, &room) == (size_t)-1 ? errno : 0;
		buffer_add(&file->text, text, sizeof(text) - room);
		if (error == EILSEQ) {
			buffer_add_text(&file->text, "?");
			from += 2;
			left -= 2;
		}
	}
	buffer_consume(&file->bytes, file->bytes.size - left);
}

int log_file_read(struct log_file *file)
{
	ssize_t got = read(file->fd, buffer_reserve(&file->bytes, CHUNK_BYTES), CHUNK_BYTES);

	if (got < 0)
		return log_fail(-errno, "can't read %s: %s%s", file->name, strerror(errno),
				errno == EISDIR ? "; a run needs no --as" : "");
	if (got == 0)
		return 0;
	buffer_resize(&file->bytes, file->bytes.size + (size_t)got);
	if (!file->has_begun && look_at_start(file) < 0)
		return -ENODATA;
	file->has_begun = true;
	buffer_resize(&file->text, 0);
	if (file->is_converted) {
		convert(file);
	} else {
		buffer_add(&file->text, file->bytes.data, file->bytes.size);
		buffer_resize(&file->bytes, 0);
	}
	return 1;
}

void log_file_close(struct log_file *file)
{
	if (file->fd >= 0)
		close(file->fd);
	if (file->is_converted)
		iconv_close(file->converter);
	buffer_free(&file->bytes);
	buffer_free(&file->text);
}
