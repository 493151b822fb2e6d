#include "net/ship/quota.h"

#include <fts.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"

/* With no limit, a twentieth of the disk is left to the rest of the host, up to this much. */
#define SPARED_BYTES_MOST (256 << 20)
/* Measuring walks the whole directory, and refused senders retry, so do it at most this often. */
#define LOOK_PAUSE_NS SECOND

struct quota {
	char *directory;
	int64_t limit_bytes;
	pthread_mutex_t lock;
	int64_t room_bytes;
	int64_t next_look_ns;
};

struct quota *quota_new(const char *directory, int64_t limit_bytes)
{
	struct quota *quota = xcalloc(1, sizeof(*quota));

	quota->directory = xstrdup(directory);
	quota->limit_bytes = limit_bytes;
	pthread_mutex_init(&quota->lock, NULL);
	return quota;
}

void quota_free(struct quota *quota)
{
	pthread_mutex_destroy(&quota->lock);
	free(quota->directory);
	free(quota);
}

/* Some file systems give a file its blocks only later, so its length counts too. */
static int64_t used_bytes(char *directory)
{
	FTS *tree = fts_open((char *[]){directory, NULL},
			     FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_XDEV, NULL);
	int64_t bytes = 0;

	for (const FTSENT *entry; tree && (entry = fts_read(tree));)
		if (entry->fts_info == FTS_F || entry->fts_info == FTS_D)
			bytes += max64(entry->fts_statp->st_blocks * S_BLKSIZE,
				       entry->fts_statp->st_size);
	if (tree)
		fts_close(tree);
	return bytes;
}

static int64_t measure_room(const struct quota *quota)
{
	struct statvfs disk;

	if (quota->limit_bytes > 0)
		return quota->limit_bytes - used_bytes(quota->directory);
	if (statvfs(quota->directory, &disk) < 0 || disk.f_blocks == 0)
		return NEVER;
	return (int64_t)(disk.f_bavail * disk.f_frsize) -
	       min64((int64_t)(disk.f_blocks * disk.f_frsize / 20), SPARED_BYTES_MOST);
}

static bool take(struct quota *quota, int64_t bytes, bool may_look)
{
	bool fits;

	pthread_mutex_lock(&quota->lock);
	if (may_look && quota->room_bytes < bytes && clock_now_ns() >= quota->next_look_ns) {
		quota->room_bytes = measure_room(quota);
		if (quota->room_bytes < bytes)
			quota->next_look_ns = clock_now_ns() + LOOK_PAUSE_NS;
	}
	fits = quota->room_bytes >= bytes;
	if (fits)
		quota->room_bytes -= bytes;
	pthread_mutex_unlock(&quota->lock);
	return fits;
}

bool quota_take(struct quota *quota, int64_t bytes)
{
	return take(quota, bytes, false);
}

bool quota_take_afresh(struct quota *quota, int64_t bytes)
{
	return take(quota, bytes, true);
}
