/* What the eBPF program and user space share. Whoever includes it provides __u32 and its kin. */
#pragma once

#define LOCKSTEP_NAME_SIZE 32
#define LOCKSTEP_FILE_NAME_SIZE 256
#define LOCKSTEP_TARGETS_MAX 4096
#define LOCKSTEP_COUNTERS_MAX 128
/* A shorter sleep is not reported. */
#define LOCKSTEP_SLEEP_LEAST_NS 5000000

enum lockstep_kind {
	LOCKSTEP_FILE,
	LOCKSTEP_DIRECTORY,
	LOCKSTEP_COPIES /* the directory of a collector's copies, whose reads count */
};

/*
 * A file is identified by its inode's address, which is stable while user space holds it open.
 * Device and inode numbers would not do: btrfs repeats them in each subvolume and snapshot.
 */
struct lockstep_inode {
	__u64 address;
	__u64 is_directory; /* an enum lockstep_kind */
};

/* A file, or a directory, that a collector writes to. */
struct lockstep_target {
	__u32 collector;
	__s32 watch; /* user space's handle */
	__u64 inode; /* the number that stat() gives, for people who read the map */
	/* For a directory: the latest write in it. */
	__u64 last_ns;
	__u64 last_address;
};

struct lockstep_stats {
	char name[LOCKSTEP_NAME_SIZE];
	__u64 writes;
	__u64 last_ns; /* CLOCK_MONOTONIC */
	__u64 drops;
	__u64 reads;
	__u64 last_read_ns;
	/*
	 * Which sources have been reported since sent_since_ns, and the last read's source if it
	 * wasn't.
	 */
	__u64 sent_since_ns;
	__u32 sent;
	__u32 merged;
};

struct lockstep_tree {
	__u32 collector;
	__u16 has_children; /* whose reads are the collector's too */
	__u16 wakes_on_read;
};

enum lockstep_place {
	LOCKSTEP_PROC = 1,
	LOCKSTEP_BELOW_PROC,
	LOCKSTEP_SYS,
	LOCKSTEP_CGROUP,
	LOCKSTEP_ANONYMOUS,
	LOCKSTEP_ANY_IN = 8 /* added to one of those: the name is that of the file's directory */
};

/* A directory's name may end in a number, so only this many bytes of it are compared. */
#define LOCKSTEP_DIRECTORY_SIZE 6

/* A counter file. A longer name is cut. */
struct lockstep_name {
	__u32 place;
	char name[16];
};

struct lockstep_counter {
	__u32 file; /* an enum counter_file */
	__u32 is_watched;
};

/* A read's source is an enum counter_file, combined with these flags. */
#define LOCKSTEP_COPY (1U << 30)
#define LOCKSTEP_SPOT_CHECK (1U << 29)
#define LOCKSTEP_MERGED (1U << 28)
/* The name of a copy starts with a letter that says what it is a copy of. */
#define LOCKSTEP_FILE_OF_COPY(initial) (1U << (((initial) - 'a') & 15))

/* The records in the ring are told apart by their sizes. */
struct lockstep_read {
	__u64 time_ns;
	__u32 collector;
	__u32 source;
};

struct lockstep_sleep {
	__u64 time_ns;
	__s64 until_ns;
	__u32 collector;
	__u32 unused[3];
};

struct lockstep_write {
	__u64 time_ns;
	__u32 collector;
	__s32 watch;
	__u32 pid;
	__s32 size; /* -1 where the hook does not have it */
};

/* A write in a watched directory. Only user space can match the name against a glob. */
struct lockstep_named_write {
	struct lockstep_write write;
	char name[LOCKSTEP_FILE_NAME_SIZE];
};
