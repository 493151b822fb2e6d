#include "profile/jit.h"

#include "base/clock.h"
#include "base/file.h"

#define MAP_BYTES_MAX (128 << 20)
#define PAUSE_NS (10 * MS)
#define PAUSE_NS_A_BYTE 200
/* A file's times come from a coarse clock. */
#define CLOCK_SLACK_NS (20 * MS)

static void identify(struct jit_map *map, pid_t pid)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/status", pid);
	char text[4096] = "";
	const char *uid, *pids;

	file_read_small(path, text, sizeof(text));
	uid = strstr(text, "\nUid:");
	pids = strstr(text, "\nNSpid:");
	map->uid = uid ? (uid_t)strtoul(uid + strlen("\nUid:"), NULL, 10) : (uid_t)-1;
	map->own_pid = pid;
	for (const char *at = pids ? pids + 1 : ""; *at && *at != '\n'; at++)
		if (*at == '\t')
			map->own_pid = (pid_t)strtol(at + 1, NULL, 10);
}

/* Anyone may write to /tmp, and an earlier process may have had the same pid. */
static bool is_its_own(const void *context, int fd, const struct stat *status)
{
	const struct jit_map *map = context;

	(void)fd;
	return (status->st_uid == map->uid || status->st_uid == 0 || map->uid == (uid_t)-1) &&
	       (double)status->st_mtim.tv_sec * SECOND + (double)status->st_mtim.tv_nsec >=
		       (double)(map->began_ns + clock_wall_offset_ns() - CLOCK_SLACK_NS);
}

void jit_map_read(struct jit_map *map, const struct relatives *relatives, bool is_last)
{
	AUTO_FREE char *path = NULL;
	AUTO_CLOSE int fd = -1;
	struct stat status;

	if (!is_last && map->read_ns > 0 &&
	    clock_now_ns() - map->read_ns < PAUSE_NS + PAUSE_NS_A_BYTE * (int64_t)map->text.size)
		return;
	map->read_ns = clock_now_ns();
	if (!map->own_pid)
		identify(map, relatives->pids[0]);
	path = xasprintf("/tmp/perf-%d.map", map->own_pid);
	fd = roots_find(relatives, path, is_its_own, map, &status);
	if (fd < 0 || status.st_size == (off_t)map->text.size || status.st_size > MAP_BYTES_MAX)
		return;
	fd = roots_open(fd);
	buffer_resize(&map->text, 0);
	map->symbols.count = 0;
	file_read_all(fd, MAP_BYTES_MAX, &map->text);
	symbols_read_perf_map(&map->symbols, buffer_text(&map->text));
}

const char *jit_map_find(const struct jit_map *map, uint64_t address)
{
	size_t before = symbols_count_before(&map->symbols, address);

	return before > 0 && address < map->symbols.at[before - 1].end
		       ? map->symbols.at[before - 1].name
		       : NULL;
}

void jit_map_free(struct jit_map *map)
{
	buffer_free(&map->text);
	free(map->symbols.at);
}
