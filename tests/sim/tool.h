/* A modelled collector. It knows the truth about its own samples, which the method does not. */
#pragma once

#include "control/drive/drive.h"

enum kind {
	SLEEPS,      /* starts its timer after each sample, like vmstat */
	ALARMS,      /* starts it as each sample begins, like iostat */
	DEADLINES,   /* keeps an absolute schedule, and makes up for ticks that it missed */
	COUNTS_DOWN, /* a hold is added to its sleep */
	CONTINUES,   /* samples on SIGCONT, like top */
	POLLED,
	KICKED,
};

/* Times are from the start of the run; zero is "never" or "none". */
struct model {
	enum kind kind;
	int64_t sleep_ns;
	int64_t start_ns;
	/* The least and the most CPU time from its wake, or its first read, to its first write. */
	int64_t work_ns[2];
	/* From its wake to its first read; zero for one that reads nothing. */
	int64_t prelude_ns[2];
	bool writes_first;   /* a blank line, before it reads */
	int64_t pause_ns[2]; /* between its first write and the rest */
	int writes;
	int busy_percent; /* of a CPU, between its samples too */
	struct activity holds_open;
	bool banner;
	bool sleep_is_hidden; /* a gate can't see it */
	int late_one_in;      /* samples come `late_ns` late */
	int64_t late_ns;
	int64_t silent_ns[2]; /* from, until */
	int64_t dies_ns;
	int64_t changes_ns; /* from this time on, the next two apply */
	int64_t later_sleep_ns;
	int64_t later_pause_ns;
	struct sync_collector_setup setup;
};

/* The truth about a sample. */
struct truth {
	int64_t number;
	int64_t woke_ns, first_write_ns;
	int64_t data_ns; /* when its data left the kernel */
	bool is_old;     /* it has read these copies before */
};

struct tool {
	struct model model;
	enum {
		UNBORN,
		ASLEEP,
		WAKING,
		ABOUT_TO_READ,
		READING,
		WORKING,
		WRITING,
		WAITING,
		DEAD
	} state;
	int64_t due_ns;
	int64_t tick_ns;
	int writes_left;
	bool stopped, boosted, eased, gated;
	bool is_blocked; /* inside a sample, but in no need of a CPU */
	bool is_starved; /* the simulator has given the CPUs to others */
	/* The end of a sleep that it has just begun or resumed. The simulator clears it. */
	int64_t sleeps_until_ns;
	int64_t copies_ns; /* when the content of its copies was read */
	bool copies_are_new;
	int64_t stopped_ns, boosted_ns;

	struct truth latest;
	int64_t spoiled; /* samples that were held between the wake and the last write */
	int64_t longest_hold_ns, longest_delay_ns;
	int64_t longest_boost_ns; /* while it could run */
};

enum deed {
	DID_NOTHING,
	DID_LAUNCH,
	DID_FIRST_READ,
	DID_LAST_READ,
	DID_WRITE,
	DID_SLEEP,
	DID_PARK,
	DID_EXIT
};

/* `now_ns` counts from the start of the run. */
enum deed tool_step(struct tool *tool, int64_t now_ns, uint64_t *seed);
bool tool_obey(struct tool *tool, enum order order, int64_t now_ns, uint64_t *seed);
int64_t tool_due_ns(const struct tool *tool);
/* Its priority for a CPU, where the higher goes first; 0 if it needs none. */
int tool_priority(const struct tool *tool);
