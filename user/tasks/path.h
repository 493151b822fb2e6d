/*
 * The paths that lead to each thread's present. They share their beginnings, so they form a tree,
 * in which each step points to the one before. Its size is bounded: old steps are folded together.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

/* What a step was, as the caller numbers that, and whose. Folding may turn the last two to 0. */
struct path_label {
	uint32_t what;
	int32_t pid, tid;
};

/* For time that nothing explains. */
#define PATH_UNKNOWN ((struct path_label){0})

struct step;

/* Start from {.most}. */
struct paths {
	size_t most; /* steps, before they are folded */
	size_t count, fold_at;
	int64_t grain_ns;
	struct step *newest;
};

/*
 * These return the new path's last step, which the caller holds, or NULL for an empty path. They
 * take over `before`. Time between its end and `begin_ns` is unknown, and time that it has is not
 * added again.
 */
struct step *path_extend(struct paths *paths, struct step *before, struct path_label label,
			 int64_t begin_ns, int64_t end_ns);
/* Adds what `other` has of that time. What it lacks gets `label`. */
struct step *path_splice(struct paths *paths, struct step *before, const struct step *other,
			 struct path_label label, int64_t begin_ns, int64_t end_ns);
/* Both take NULL. */
struct step *path_hold(struct step *step);
void path_release(struct paths *paths, struct step *step);
/* Marks a path as the critical one, so that a step can be asked whether it is part of that. */
void path_set_critical(struct step *last);
bool path_is_critical(const struct step *step);
/* Folds, if there are too many steps. Those that are held stay valid. */
void paths_bound(struct paths *paths);

struct path_part {
	int64_t begin_ns, end_ns;
	struct path_label label;
	int64_t own_ns; /* less than all of it, where several parts share a folded step */
};

struct path_parts {
	ARRAY_MEMBERS(struct path_part);
};

/* In order of time, adding up to exactly that time. The caller frees `at`. */
struct path_parts path_list(const struct step *last, int64_t begin_ns, int64_t end_ns);
