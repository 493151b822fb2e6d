#include "read/source/stream_merge.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/safe_open.h"
#include "base/strings.h"
#include "base/text.h"
#include "trace/packet.h"

struct stream_file {
	struct trace_reader reader;
	off_t end_offset;
	struct event head;
	bool has_head;
	bool is_at_end; /* it is not asked again until another has moved on to a new packet */
};

struct stream_merge {
	DIR *directory;
	uid_t rights; /* with which that was reached */
	struct strings names;
	struct stream_file all[STREAM_FILES_MAX];
};

static int add_file(struct stream_merge *merge, const char *name)
{
	uid_t rights = merge->rights;
	/* Opening a FIFO would wait for a writer. */
	AUTO_CLOSE int fd =
		safe_open(dirfd(merge->directory), name, O_RDONLY | O_NONBLOCK, &rights);
	size_t count = merge->names.count;
	struct stat status;

	if (fd < 0)
		return fd;
	if (fstat(fd, &status) < 0)
		return -errno;
	if (!S_ISREG(status.st_mode))
		return -EBADMSG;
	if (count == STREAM_FILES_MAX)
		return -EMFILE;
	merge->all[count] = (struct stream_file){.reader.fd = take_fd(&fd)};
	strings_add(&merge->names, name);
	return 0;
}

static bool is_stream(const char *name)
{
	const char *number = name + strlen("stream_");

	return text_starts_with(name, "stream_") && *number &&
	       !number[strspn(number, "0123456789")];
}

int stream_merge_scan(struct stream_merge *merge)
{
	int error = 0;

	rewinddir(merge->directory);
	for (struct dirent *entry; error == 0 && (entry = readdir(merge->directory));)
		if (is_stream(entry->d_name) && strings_find(&merge->names, entry->d_name) < 0)
			error = add_file(merge, entry->d_name);
	return error;
}

int stream_merge_open(const char *run, const struct source_options *options,
		      struct stream_merge **out)
{
	AUTO_FREE char *path = xasprintf("%s/trace", run);
	uid_t rights = OWN_RIGHTS;
	int fd = safe_open(AT_FDCWD, path, O_DIRECTORY, &rights);
	DIR *directory = fd < 0 ? NULL : fdopendir(fd);
	struct stream_merge *merge;
	int error;

	if (!directory)
		return fd < 0 ? fd : -errno;
	merge = xcalloc(1, sizeof(*merge));
	merge->directory = directory;
	merge->rights = rights;
	error = add_file(merge, basename(TRACE_STREAM));
	if (error == 0) {
		merge->all[0].reader.offset = options->offset;
		merge->all[0].end_offset = options->end_offset;
		error = stream_merge_scan(merge);
	}
	if (error < 0)
		stream_merge_close(merge);
	else
		*out = merge;
	return error;
}

void stream_merge_close(struct stream_merge *merge)
{
	if (!merge)
		return;
	for (size_t i = 0; i < merge->names.count; i++) {
		close(merge->all[i].reader.fd);
		trace_reader_free(&merge->all[i].reader);
	}
	cleanup_closedir(&merge->directory);
	strings_free(&merge->names);
	free(merge);
}

size_t stream_merge_count(const struct stream_merge *merge)
{
	return merge->names.count;
}

static void retry_all(struct stream_merge *merge)
{
	for (size_t i = 0; i < merge->names.count; i++)
		merge->all[i].is_at_end = false;
}

static int find_head(struct stream_merge *merge, struct stream_file *file)
{
	bool is_between = trace_reader_is_between(&file->reader);
	int got;

	if (is_between &&
	    (file->is_at_end || (file->end_offset > 0 && file->reader.offset >= file->end_offset)))
		return 0;
	got = trace_reader_next(&file->reader, &file->head);
	if (is_between && got > 0)
		retry_all(merge);
	file->is_at_end = got == 0;
	file->has_head = got > 0;
	return got;
}

/* Equal times go by the files' names, so that the order does not depend on who was seen first. */
static bool precedes(const struct stream_merge *merge, size_t one, size_t other)
{
	int64_t one_ns = merge->all[one].head.time_ns, other_ns = merge->all[other].head.time_ns;

	if (one_ns != other_ns)
		return one_ns < other_ns;
	return strverscmp(merge->names.items[one], merge->names.items[other]) < 0;
}

int stream_merge_read(struct stream_merge *merge, struct event *event)
{
	size_t count = merge->names.count, earliest = count;

	for (size_t i = 0; i < count; i++) {
		int error = merge->all[i].has_head ? 0 : find_head(merge, &merge->all[i]);

		if (error < 0)
			return error;
		if (merge->all[i].has_head && (earliest == count || precedes(merge, i, earliest)))
			earliest = i;
	}
	if (earliest == count) {
		retry_all(merge);
		return 0;
	}
	*event = merge->all[earliest].head;
	merge->all[earliest].has_head = false;
	return 1;
}

bool stream_merge_has_writer(const struct stream_merge *merge)
{
	for (size_t i = 0; i < merge->names.count; i++) {
		if (flock(merge->all[i].reader.fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK)
			return true;
		flock(merge->all[i].reader.fd, LOCK_UN);
	}
	return false;
}

struct source_place stream_merge_place(const struct stream_merge *merge)
{
	return (struct source_place){merge->all[0].reader.offset,
				     merge->all[0].reader.packet.last_ns};
}
