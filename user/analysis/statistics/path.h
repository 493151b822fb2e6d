/* The critical path over a phase, summed by what its steps were. */
#pragma once

#include "dataset/dataset.h"

struct path_share {
	const char *program; /* "" if it is not known */
	enum owner owner;
	enum thread_state state;
	const char *call; /* or "" */
	const char *by;   /* the outsider that ended the wait, or "" */
	double seconds;
	double disturbed_s; /* of those */
};

struct disturber {
	const char *name;
	double seconds;
};

struct disturbers {
	ARRAY_MEMBERS(struct disturber);
};

/* The lists have the greatest first, and last as long as the dataset. */
struct path {
	double seconds; /* 0 if there is none */
	double states_s[THREAD_STATES];
	double disturbed_s; /* of THREAD_CPU, while an `other` process had the CPU */
	double competed_s;  /* the same, while the workload or its server had it */
	double worked_s;    /* at most so much of THREAD_SLEEP, other threads worked */
	/* An estimate of what `other` processes took of that work, or of `competed_s`. */
	double hindered_s;
	ARRAY(struct path_share) shares;
	struct disturbers disturbers, hinderers;
};

struct path path_in(struct dataset *dataset, const struct host *host, int phase);
/* Whether it lost so much to other processes that that is a reason for doubt. */
bool path_is_disturbed(const struct path *path);
/* Adds words such as "dd waiting for the disk in fsync". */
void path_share_describe(const struct path_share *share, struct buffer *out);
/* Such as "tar, cc1 and 2 more". */
const char *disturbers_name(struct dataset *dataset, const struct disturbers *disturbers);
/* The same for whichever of its two lists took more. */
const char *path_name_disturbers(struct dataset *dataset, const struct path *path);

static inline double path_lost_s(const struct path *path)
{
	return path->disturbed_s + path->hindered_s;
}
