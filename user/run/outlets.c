#include "run/outlets.h"

#include "base/memory.h"
#include "event/notice.h"
#include "run/directory.h"
#include "trace/disk.h"

struct outlets {
	struct directory directory;
	struct event_queue *input;
	struct sink *disk;
};

int outlets_open(const struct outlets_setup *setup, struct outlets **out)
{
	AUTO_FREE struct outlets *outlets = xcalloc(1, sizeof(*outlets));
	int error = directory_create(&outlets->directory, setup->config->output, setup->owner,
				     setup->group);

	if (error < 0)
		return error;
	outlets->input = setup->input;
	error = disk_open(outlets->directory.fd, setup->input, &outlets->disk);
	if (error < 0) {
		directory_close(&outlets->directory, true);
		return error;
	}
	*out = outlets;
	outlets = NULL;
	return 0;
}

int outlets_directory(const struct outlets *outlets)
{
	return outlets->directory.fd;
}

const char *outlets_path(const struct outlets *outlets)
{
	return outlets->directory.path;
}

const char *outlets_name(const struct outlets *outlets)
{
	return outlets->directory.name;
}

void outlets_write(struct outlets *outlets, const struct event *event)
{
	outlets->disk->write(outlets->disk, event);
}

void outlets_snapshot(struct outlets *outlets)
{
	notice_send(outlets->input, NO_COLLECTOR,
		    "SIGUSR1 is ignored: all of this run goes to disk");
}

int outlets_close(struct outlets *outlets, bool discard)
{
	int error = outlets->disk->close(outlets->disk);

	directory_close(&outlets->directory, discard);
	free(outlets);
	return error;
}
