#include "profile/files.h"

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/statfs.h>

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"

#define VDSO "[vdso]"
#define DELETED " (deleted)"
#define FILES_MAX 100000
/* Past this many, what the helper said is forgotten, and asked again. */
#define CODES_MAX 1000000
#define BUCKET_SHIFT 9
#define BUCKETS_MAX (1 << 23)
/* What holds for a long stretch is listed in so many buckets on either side. */
#define BUCKETS_AROUND 8
#define COPIED_BYTES_MAX (256 << 20)

struct code {
	uint64_t begin, end;
	struct frame_rule rule;
	uint32_t name;
	uint32_t next; /* in its bucket; these count from 1 */
};

struct wish {
	struct code_file *file;
	uint64_t offset;
};

struct code_file {
	char *path;
	uint64_t inode;
	unsigned version; /* grows when it is found with other contents */
	struct stat status;
	int64_t written_ns; /* a mapping from before then was of other contents */
	bool is_bad;
	/* While it is open. */
	int fd, debug_fd, slot;
	int64_t copied_bytes;
	unsigned deaths; /* of the helper, when it was sent */
	uint32_t own_name;
	uint32_t *buckets;
	size_t bucket_count;
	ARRAY(struct code) codes;
};

struct code_file *code_files_find(struct code_files *files, const struct file_origin *origin)
{
	AUTO_FREE char *key = NULL;
	size_t place, length = strlen(origin->path);

	/* .NET and others map their JIT code from a memfd. */
	if ((*origin->path != '/' && strcmp(origin->path, VDSO) != 0) ||
	    text_starts_with(origin->path, "//") || text_starts_with(origin->path, "/dev/zero") ||
	    text_starts_with(origin->path, "/memfd:doublemapper"))
		return NULL;
	if (length > strlen(DELETED) &&
	    strcmp(origin->path + length - strlen(DELETED), DELETED) == 0)
		length -= strlen(DELETED);
	key = xasprintf("%x %x %" PRIx64 " %" PRIx64 " %.*s", origin->major, origin->minor,
			origin->inode, origin->generation, (int)length, origin->path);
	if (files->all.count == FILES_MAX && map_get(&files->places, key) < 0)
		return NULL;
	place = map_place(&files->places, key, files->all.count);
	if (place == files->all.count)
		**ARRAY_ADD(files->all, xcalloc(1, sizeof(struct code_file))) =
			(struct code_file){xstrndup(origin->path, length), origin->inode, .fd = -1,
					   .debug_fd = -1, .own_name = UINT32_MAX};
	return files->all.at[place];
}

static void forget_codes(struct code_files *files, struct code_file *file)
{
	files->code_count -= file->codes.count;
	FREE_ALL(file->buckets, file->codes.at);
	file->buckets = NULL;
	memset(&file->codes, 0, sizeof(file->codes));
}

static void close_file(struct code_files *files, struct code_file *file)
{
	if (file->fd < 0)
		return;
	/* What was wished of it may be of other contents by the next fetch. */
	files->wishes.count = 0;
	files->slots[file->slot] = NULL;
	files->copied_bytes -= file->copied_bytes;
	file->copied_bytes = 0;
	close_fd(&file->fd);
	close_fd(&file->debug_fd);
}

static int64_t time_of(struct timespec time)
{
	return clamp64(time.tv_sec, 0, NEVER / 2 / SECOND) * SECOND + time.tv_nsec -
	       clock_wall_offset_ns();
}

static bool is_unchanged(const struct stat *one, const struct stat *other)
{
	return one->st_size == other->st_size && one->st_mtim.tv_sec == other->st_mtim.tv_sec &&
	       one->st_mtim.tv_nsec == other->st_mtim.tv_nsec;
}

/* The kernel may name a file of an overlay by the inode that lies beneath. */
static bool is_mapped_file(const void *context, int fd, const struct stat *status)
{
	const struct mapping *mapping = context;
	struct statfs system;

	return status->st_ino == mapping->file->inode ||
	       (fstatfs(fd, &system) == 0 && system.f_type == OVERLAYFS_SUPER_MAGIC &&
		time_of(status->st_ctim) <= mapping->mapped_ns);
}

/* Every process has the same. */
static int copy_vdso(struct stat *status)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	int fd = image ? memfd_create("vdso", MFD_CLOEXEC) : -1;

	if (fd >= 0)
		file_write_all(fd, image,
			       image->e_shoff + (size_t)image->e_shnum * image->e_shentsize);
	fstat(fd, status);
	return fd;
}

/* An open file would keep the workload from unmounting its file system. */
static int copy_if_foreign(struct code_files *files, struct code_file *file, int fd)
{
	struct stat root = {0}, status;
	AUTO_CLOSE int copy = -1;

	stat("/", &root);
	if (fd < 0 || fstat(fd, &status) < 0 || status.st_dev == root.st_dev ||
	    status.st_size > COPIED_BYTES_MAX - files->copied_bytes)
		return fd;
	copy = memfd_create("code", MFD_CLOEXEC);
	if (sendfile(copy, fd, NULL, (size_t)status.st_size) != status.st_size)
		return fd;
	close(fd);
	file->copied_bytes += status.st_size;
	files->copied_bytes += status.st_size;
	return take_fd(&copy);
}

/* `relatives` is NULL if it has been sent before. */
static void send_file(struct code_files *files, struct code_file *file,
		      const struct relatives *relatives)
{
	char id[2 * BUILD_ID_BYTES + 1];
	struct stat status;

	file->is_bad = !helper_open(&files->helper, file->slot, file->fd, id);
	file->deaths = files->helper.deaths;
	if (!file->is_bad && relatives && strlen(id) > 2) {
		AUTO_FREE char *path =
			xasprintf("/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2);

		file->debug_fd = copy_if_foreign(
			files, file, roots_open(roots_find(relatives, path, NULL, NULL, &status)));
	}
	if (file->debug_fd >= 0 && !helper_add_debug(&files->helper, file->slot, file->debug_fd))
		close_fd(&file->debug_fd);
}

static void open_file(struct code_files *files, struct code_file *file, int fd,
		      const struct relatives *relatives)
{
	if (fd < 0)
		return;
	file->slot = (int)(files->next_slot++ % HELPER_SLOTS);
	if (files->slots[file->slot])
		close_file(files, files->slots[file->slot]);
	files->slots[file->slot] = file;
	file->fd = *file->path == '/' ? copy_if_foreign(files, file, fd) : fd;
	send_file(files, file, relatives);
}

/* While the process lives, root can have the very file, even one that has been deleted. */
static int find_mapped(const struct mapping *mapping, pid_t pid, struct stat *status)
{
	AUTO_FREE char *name = xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
					 mapping->begin, mapping->end);
	AUTO_CLOSE int fd = open(name, O_PATH | O_CLOEXEC);

	return fd >= 0 && fstat(fd, status) == 0 && S_ISREG(status->st_mode) &&
			       is_mapped_file(mapping, fd, status)
		       ? take_fd(&fd)
		       : -1;
}

void code_files_check(struct code_files *files, struct mapping *mapping,
		      const struct relatives *relatives)
{
	struct code_file *file = mapping->file;
	bool is_vdso = *file->path != '/', is_mapped;
	struct stat status = {0};
	AUTO_CLOSE int fd = !is_vdso       ? find_mapped(mapping, relatives->pids[0], &status)
			    : file->fd < 0 ? copy_vdso(&status)
					   : -1;

	is_mapped = fd >= 0;
	if (fd < 0 && !is_vdso)
		fd = roots_find(relatives, file->path, is_mapped_file, mapping, &status);
	if (fd >= 0 &&
	    (file->version == 0 || (!is_vdso && !is_unchanged(&status, &file->status)))) {
		close_file(files, file);
		forget_codes(files, file);
		file->written_ns = is_mapped && file->version == 0 ? INT64_MIN
								   : min64(time_of(status.st_mtim),
									   time_of(status.st_ctim));
		file->status = status;
		file->is_bad = false;
		file->version++;
	}
	if (fd >= 0 && file->fd < 0 && !file->is_bad)
		open_file(files, file, is_vdso ? take_fd(&fd) : roots_open(take_fd(&fd)),
			  relatives);
	mapping->is_checked = true;
	mapping->version = mapping->mapped_ns >= file->written_ns ? file->version : 0;
}

static uint32_t name_of(struct code_files *files, struct code_file *file,
			const struct code_facts *facts)
{
	const char *base = basename(file->path);
	AUTO_FREE char *name = NULL;

	if (facts && *facts->name)
		return stack_writer_name(files->writer, facts->name, strlen(facts->name));
	if (facts && facts->start) {
		name = xasprintf("%s+0x%" PRIx64, base, facts->start);
		return stack_writer_name(files->writer, name, strlen(name));
	}
	if (file->own_name == UINT32_MAX) {
		name = xasprintf(*file->path == '/' ? "[%s]" : "%s", base);
		file->own_name = stack_writer_name(files->writer, name, strlen(name));
	}
	return file->own_name;
}

static void keep_code(struct code_files *files, struct code_file *file, struct code code,
		      uint64_t offset)
{
	int64_t middle = (int64_t)(offset >> BUCKET_SHIFT);
	int64_t last = min64((int64_t)((code.end - 1) >> BUCKET_SHIFT), middle + BUCKETS_AROUND);

	if (!file->buckets) {
		file->bucket_count =
			(size_t)min64((file->status.st_size >> BUCKET_SHIFT) + 1, BUCKETS_MAX);
		file->buckets = xcalloc(file->bucket_count, sizeof(*file->buckets));
	}
	for (int64_t i = max64((int64_t)(code.begin >> BUCKET_SHIFT), middle - BUCKETS_AROUND);
	     i <= last; i++) {
		uint32_t *bucket = &file->buckets[(size_t)i % file->bucket_count];

		code.next = *bucket;
		ARRAY_ADD(file->codes, code);
		*bucket = (uint32_t)file->codes.count;
		files->code_count++;
	}
}

static const struct code *find_code(const struct code_file *file, uint64_t offset)
{
	for (uint32_t at = file->buckets
				   ? file->buckets[(offset >> BUCKET_SHIFT) % file->bucket_count]
				   : 0;
	     at > 0; at = file->codes.at[at - 1].next)
		if (file->codes.at[at - 1].begin <= offset && offset < file->codes.at[at - 1].end)
			return &file->codes.at[at - 1];
	return NULL;
}

static void wish_for(struct code_files *files, struct code_file *file, uint64_t offset)
{
	ARRAY_EACH (wish, files->wishes)
		if (wish->offset == offset && wish->file == file)
			return;
	if (files->wishes.count < HELPER_PLACES_MAX)
		ARRAY_ADD(files->wishes, {file, offset});
}

uint32_t code_files_describe(struct code_files *files, const struct mapping *mapping,
			     uint64_t address, struct frame_rule *rule)
{
	struct code_file *file = mapping->file;
	uint64_t offset = address - mapping->begin + mapping->offset;
	bool is_current = mapping->version > 0 && mapping->version == file->version;
	const struct code *code = is_current ? find_code(file, offset) : NULL;

	/* Its code may have no frame pointers, and following one could skip its callers. */
	*rule = code ? code->rule : (struct frame_rule){.cfa = PLACE_NOWHERE};
	if (code)
		return code->name;
	if (!is_current || file->fd < 0 || file->is_bad)
		return name_of(files, file, NULL);
	wish_for(files, file, offset);
	return NO_NAME;
}

static void prepare(struct code_files *files, struct code_file *file)
{
	struct stat status;

	file->is_bad |= fstat(file->fd, &status) < 0 || (status.st_dev == file->status.st_dev &&
							 status.st_ino == file->status.st_ino &&
							 !is_unchanged(&status, &file->status));
	if (!file->is_bad && file->deaths != files->helper.deaths)
		send_file(files, file, NULL);
}

/* Returns false if the helper has ended meanwhile. */
static bool fetch(struct code_files *files, const struct wish *wishes, size_t count)
{
	struct code_place places[HELPER_PLACES_MAX];
	const struct code_facts *facts;
	unsigned deaths = files->helper.deaths;

	for (size_t i = 0; i < count; i++) {
		if (i == 0 || wishes[i].file != wishes[i - 1].file)
			prepare(files, wishes[i].file);
		places[i] = (struct code_place){(uint64_t)wishes[i].file->slot, wishes[i].offset};
	}
	facts = helper_describe(&files->helper, places, count);
	if (!facts || deaths != files->helper.deaths)
		return false;
	for (const struct wish *wish = wishes; wish < wishes + count; wish++, facts++) {
		wish->file->is_bad |= facts->begin > wish->offset || facts->end <= wish->offset;
		if (!wish->file->is_bad && !find_code(wish->file, wish->offset))
			keep_code(files, wish->file,
				  (struct code){facts->begin, facts->end, facts->rule,
						.name = name_of(files, wish->file, facts)},
				  wish->offset);
	}
	return true;
}

void code_files_fetch(struct code_files *files)
{
	if (files->code_count > CODES_MAX)
		ARRAY_EACH (file, files->all)
			forget_codes(files, *file);
	/* Then each is asked for alone, to find the file that ends it. A signal may too, once. */
	if (files->wishes.count > 0 && !fetch(files, files->wishes.at, files->wishes.count))
		ARRAY_EACH (wish, files->wishes)
			for (int tries = 1; !wish->file->is_bad && !fetch(files, wish, 1); tries++)
				wish->file->is_bad = tries == 2;
	files->wishes.count = 0;
}

void code_files_free(struct code_files *files)
{
	helper_stop(&files->helper);
	ARRAY_EACH (file, files->all) {
		close_file(files, *file);
		forget_codes(files, *file);
		FREE_ALL((*file)->path, *file);
	}
	FREE_ALL(files->all.at, files->wishes.at);
	map_free(&files->places);
}
