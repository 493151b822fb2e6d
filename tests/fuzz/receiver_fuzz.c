/*
 * A sender's bytes into a receiver, twice, so that the second connection resumes the first's run.
 */
#include <fcntl.h>
#include <limits.h>

#include "base/clock.h"
#include "base/remove_tree.h"
#include "net/ship/upload.h"
#include "wire.h"

static bool claim(void *context, const char *name)
{
	(void)context;
	if (strchr(name, '/') || *name == '.' || *name == '-' || strlen(name) > NAME_MAX)
		abort();
	return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char path[] = "/dev/shm/receiver_fuzz.XXXXXX";
	AUTO_CLOSE int directory = mkdtemp(path) ? open(path, O_DIRECTORY | O_CLOEXEC) : -1;

	if (directory < 0)
		abort();
	for (int connection = 0; connection < 2; connection++) {
		AUTO_CLOSE int sender = -1;
		struct upload upload = {
			.link = wire_open(data, size, &sender),
			.peer = "fuzzer",
			.directory = directory,
			.directory_name = path,
			.quota = quota_new(path, 0),
			.idle_ns = SECOND,
			.claim = claim,
		};

		upload_serve(&upload);
		link_free(upload.link);
		quota_free(upload.quota);
	}
	remove_tree(AT_FDCWD, path);
	return 0;
}
