/*
 * usage: witness OBJECT DIRECTORY COMMAND...
 *
 * Loads witness.bpf.c's OBJECT and runs the command; tools/witness describes what it writes.
 */
#include <bpf/libbpf.h>
#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "witness.h"

#define PROGRAMS_MAX 256
/* A longer pause ends a sample. */
#define GAP_NS 40000000
/* Not a multiple of any usual period, so that polling does not keep falling on the barriers. */
#define LOOK_EVERY_US 373000

struct burst {
	FILE *file;
	int64_t first_ns, last_ns; /* of its own calls; 0 if none is open */
	int64_t begin_ns, end_ns;  /* of the reads that its data came from */
	bool is_shared;
};

struct witness {
	const char *directory;
	int64_t wall_offset_ns;
	int64_t shared_begin_ns, shared_end_ns; /* of the last shared reading */
	struct program {
		char name[16];
		struct burst reads, writes;
	} programs[PROGRAMS_MAX];
	int count;
};

static int64_t now_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Takes the quickest of several pairs of clock readings. */
static int64_t find_wall_offset_ns(void)
{
	int64_t least_ns = INT64_MAX, offset_ns = 0;

	for (int i = 0; i < 100; i++) {
		int64_t before_ns = now_ns(CLOCK_MONOTONIC), wall_ns = now_ns(CLOCK_REALTIME);
		int64_t took_ns = now_ns(CLOCK_MONOTONIC) - before_ns;

		if (took_ns < least_ns) {
			least_ns = took_ns;
			offset_ns = wall_ns - before_ns - took_ns / 2;
		}
	}
	return offset_ns;
}

static void end_burst(const struct witness *witness, struct program *program, struct burst *burst)
{
	char path[4096];

	if (!burst->first_ns)
		return;
	if (!burst->file) {
		snprintf(path, sizeof(path), "%s/%s.%s", witness->directory, program->name,
			 burst == &program->reads ? "reads" : "writes");
		burst->file = fopen(path, "we");
	}
	if (!burst->file) {
		perror(path);
		exit(1);
	}
	fprintf(burst->file, "t=%" PRId64 " end=%" PRId64 " span=%" PRId64 " shared=%d\n",
		burst->begin_ns + witness->wall_offset_ns, burst->end_ns + witness->wall_offset_ns,
		burst->end_ns - burst->begin_ns, burst->is_shared);
	*burst = (struct burst){.file = burst->file};
}

static struct program *find_program(struct witness *witness, const struct call *call)
{
	char name[sizeof(call->program)];
	int index = 0;

	snprintf(name, sizeof(name), "%.15s", call->program);
	for (char *slash = name; (slash = strchr(slash, '/'));)
		*slash = '_';
	while (index < witness->count && strcmp(witness->programs[index].name, name) != 0)
		index++;
	if (index == PROGRAMS_MAX)
		return NULL;
	witness->count += index == witness->count;
	memcpy(witness->programs[index].name, name, sizeof(name));
	return &witness->programs[index];
}

static void add_call(struct witness *witness, struct program *program, const struct call *call)
{
	struct burst *burst = call->kind == CALL_WRITE ? &program->writes : &program->reads;
	int64_t time_ns = (int64_t)call->time_ns;

	if (time_ns - burst->last_ns > GAP_NS)
		end_burst(witness, program, burst);
	if (!burst->first_ns)
		burst->first_ns = burst->begin_ns = time_ns;
	burst->last_ns = time_ns;
	if (call->kind != CALL_READ_COPY) {
		burst->end_ns = time_ns;
	} else if (!burst->is_shared) {
		burst->is_shared = true;
		burst->begin_ns = witness->shared_begin_ns ?: time_ns;
		if (burst->end_ns < witness->shared_end_ns || !burst->end_ns)
			burst->end_ns = witness->shared_end_ns ?: time_ns;
	}
}

static int take_call(void *context, void *data, size_t size)
{
	struct witness *witness = context;
	const struct call *call = data;
	struct program *program;

	(void)size;
	if (call->kind == CALL_SHARE_STAT)
		witness->shared_begin_ns = (int64_t)call->time_ns;
	if (call->kind == CALL_SHARE_STAT || call->kind == CALL_SHARE)
		witness->shared_end_ns = (int64_t)call->time_ns;
	else if ((program = find_program(witness, call)))
		add_call(witness, program, call);
	return 0;
}

static struct bpf_object *load(const char *path)
{
	struct bpf_object *object = bpf_object__open_file(path, NULL);
	struct bpf_program *program;

	if (!object || bpf_object__load(object) < 0)
		return NULL;
	bpf_object__for_each_program (program, object) {
		if (!bpf_program__attach(program))
			return NULL;
	}
	return object;
}

/* Returns the command's exit status. */
static int watch(struct ring_buffer *ring, unsigned long long token, char **command)
{
	pid_t child = fork();
	int status = 0;

	if (child == 0) {
		syscall(SYS_read, -1, NULL, token);
		execvp(command[0], command);
		perror(command[0]);
		_exit(127);
	}
	while (child > 0 && waitpid(child, &status, WNOHANG) == 0) {
		usleep(LOOK_EVERY_US);
		ring_buffer__consume(ring);
	}
	ring_buffer__consume(ring);
	return child < 0 ? 1 : WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int main(int argc, char **argv)
{
	static struct witness witness;
	struct witness_state state = {.token = (unsigned long long)now_ns(CLOCK_REALTIME)};
	struct bpf_object *object = argc > 3 ? load(argv[1]) : NULL;
	struct ring_buffer *ring;
	struct bpf_map *map;
	int zero = 0, status;

	if (!object) {
		fprintf(stderr, "witness: %s\n",
			argc > 3 ? "can't load its eBPF program; it needs root, and a kernel with "
				   "BTF"
				 : "usage: witness OBJECT DIRECTORY COMMAND...");
		return 2;
	}
	witness.directory = argv[2];
	witness.wall_offset_ns = find_wall_offset_ns();
	map = bpf_object__find_map_by_name(object, "state");
	ring = ring_buffer__new(bpf_object__find_map_fd_by_name(object, "calls"), take_call,
				&witness, NULL);
	if (!ring || bpf_map__update_elem(map, &zero, sizeof(zero), &state, sizeof(state), 0) < 0) {
		fprintf(stderr, "witness: can't use its maps: %s\n", strerror(errno));
		return 2;
	}
	status = watch(ring, state.token, argv + 3);
	for (struct program *each = witness.programs; each < witness.programs + witness.count;
	     each++) {
		end_burst(&witness, each, &each->reads);
		end_burst(&witness, each, &each->writes);
	}
	bpf_map__lookup_elem(map, &zero, sizeof(zero), &state, sizeof(state), 0);
	if (state.dropped > 0)
		fprintf(stderr, "witness: it missed %llu calls\n", state.dropped);
	return state.dropped > 0 ? 2 : status;
}
