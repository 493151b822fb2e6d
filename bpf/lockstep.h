/* What the eBPF program and user space share. Whoever includes it provides __u32 and its kin. */
#pragma once

#define LOCKSTEP_NAME_SIZE 32
#define LOCKSTEP_FILE_NAME_SIZE 256
#define LOCKSTEP_TARGETS_MAX 4096

/*
 * A file is known by the address of its inode, which lasts while user space holds it open. Its
 * numbers would not do: btrfs gives the same ones to a file in each subvolume and snapshot.
 */
struct lockstep_inode {
	__u64 address;
	__u64 is_directory;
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
