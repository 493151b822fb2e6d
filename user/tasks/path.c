#include "tasks/path.h"

#include "base/number.h"

#define FIRST_GRAIN_NS (INT64_C(1) << 18)

struct share {
	struct path_label label;
	int64_t own_ns;
};

struct step {
	struct step *before;
	struct step *older, *newer; /* among all the steps */
	int64_t begin_ns, end_ns;
	uint32_t holders; /* the steps after it count too */
	struct path_label label;
	bool is_critical;
	ARRAY(struct share) shares; /* in place of the label, once it is folded */
};

static bool is_same(struct path_label one, struct path_label other)
{
	return one.what == other.what && one.tid == other.tid;
}

struct step *path_hold(struct step *step)
{
	if (step)
		step->holders++;
	return step;
}

void path_set_critical(struct step *last)
{
	for (; last; last = last->before)
		last->is_critical = true;
}

bool path_is_critical(const struct step *step)
{
	return step->is_critical;
}

static void free_step(struct paths *paths, struct step *step)
{
	*(step->newer ? &step->newer->older : &paths->newest) = step->older;
	if (step->older)
		step->older->newer = step->newer;
	paths->count--;
	FREE_ALL(step->shares.at, step);
}

void path_release(struct paths *paths, struct step *step)
{
	while (step && --step->holders == 0) {
		struct step *before = step->before;

		free_step(paths, step);
		step = before;
	}
}

static struct step *add_step(struct paths *paths, struct step *before, struct path_label label,
			     int64_t begin_ns, int64_t end_ns)
{
	struct step *step = xcalloc(1, sizeof(*step));

	*step = (struct step){before, paths->newest, NULL, begin_ns, end_ns, 1, .label = label};
	if (paths->newest)
		paths->newest->newer = step;
	paths->count++;
	return paths->newest = step;
}

struct step *path_extend(struct paths *paths, struct step *before, struct path_label label,
			 int64_t begin_ns, int64_t end_ns)
{
	if (before && before->end_ns < min64(begin_ns, end_ns))
		before = add_step(paths, before, PATH_UNKNOWN, before->end_ns,
				  min64(begin_ns, end_ns));
	begin_ns = before ? before->end_ns : begin_ns;
	return end_ns > begin_ns ? add_step(paths, before, label, begin_ns, end_ns) : before;
}

static void add_share(struct step *step, struct path_label label, int64_t own_ns)
{
	ARRAY_EACH (share, step->shares) {
		if (share->label.what == label.what) {
			share->label.pid = share->label.pid == label.pid ? label.pid : 0;
			share->label.tid = share->label.tid == label.tid ? label.tid : 0;
			share->own_ns += own_ns;
			return;
		}
	}
	ARRAY_ADD(step->shares, {label, own_ns});
}

/* Adds, last first, the parts of a folded step that lie in that time. Rounding goes to one of them.
 */
static void list_shares(const struct step *step, int64_t begin_ns, int64_t end_ns,
			struct path_parts *parts)
{
	double scale = (double)(end_ns - begin_ns) / (double)(step->end_ns - step->begin_ns);
	int64_t left_ns = end_ns - begin_ns;

	ARRAY_EACH (share, step->shares) {
		int64_t own_ns = share + 1 < step->shares.at + step->shares.count
					 ? min64((int64_t)((double)share->own_ns * scale), left_ns)
					 : left_ns;

		left_ns -= own_ns;
		ARRAY_ADD(*parts, {begin_ns, end_ns, share->label, own_ns});
	}
}

static void list_plain(struct path_label label, int64_t begin_ns, int64_t end_ns,
		       struct path_parts *parts)
{
	struct path_part *later = parts->count > 0 ? &parts->at[parts->count - 1] : NULL;

	if (end_ns <= begin_ns)
		return;
	if (later && is_same(later->label, label) &&
	    later->own_ns == later->end_ns - later->begin_ns && later->begin_ns == end_ns)
		*later = (struct path_part){begin_ns, later->end_ns, label,
					    later->end_ns - begin_ns};
	else
		ARRAY_ADD(*parts, {begin_ns, end_ns, label, end_ns - begin_ns});
}

static struct path_parts list_parts(const struct step *step, struct path_label missing,
				    int64_t begin_ns, int64_t end_ns)
{
	struct path_parts parts = {0};

	for (; step && step->end_ns > begin_ns && end_ns > begin_ns; step = step->before) {
		int64_t from_ns = max64(step->begin_ns, begin_ns),
			until_ns = min64(step->end_ns, end_ns);

		if (from_ns >= until_ns)
			continue;
		list_plain(missing, until_ns, end_ns, &parts);
		if (step->shares.count > 0)
			list_shares(step, from_ns, until_ns, &parts);
		else
			list_plain(step->label, from_ns, until_ns, &parts);
		end_ns = from_ns;
	}
	list_plain(missing, begin_ns, end_ns, &parts);
	for (size_t i = 0; i < parts.count / 2; i++) {
		struct path_part first = parts.at[i];

		parts.at[i] = parts.at[parts.count - 1 - i];
		parts.at[parts.count - 1 - i] = first;
	}
	return parts;
}

struct path_parts path_list(const struct step *last, int64_t begin_ns, int64_t end_ns)
{
	return list_parts(last, PATH_UNKNOWN, begin_ns, end_ns);
}

struct step *path_splice(struct paths *paths, struct step *before, const struct step *other,
			 struct path_label label, int64_t begin_ns, int64_t end_ns)
{
	struct path_parts parts = list_parts(
		other, label, before ? max64(before->end_ns, begin_ns) : begin_ns, end_ns);

	ARRAY_EACH (part, parts) {
		before = path_extend(paths, before, part->label, part->begin_ns, part->end_ns);
		if (before && part->own_ns < part->end_ns - part->begin_ns)
			add_share(before, part->label, part->own_ns);
	}
	free(parts.at);
	return before;
}

static void absorb_before(struct paths *paths, struct step *step)
{
	struct step *before = step->before;

	if (step->shares.count > 0 || before->shares.count > 0 ||
	    !is_same(step->label, before->label)) {
		if (step->shares.count == 0)
			add_share(step, step->label, step->end_ns - step->begin_ns);
		if (before->shares.count == 0)
			add_share(step, before->label, before->end_ns - before->begin_ns);
		ARRAY_EACH (share, before->shares)
			add_share(step, share->label, share->own_ns);
	}
	step->begin_ns = before->begin_ns;
	step->before = before->before;
	free_step(paths, before);
}

/* A step that is longer than the grain keeps its exact edges. */
static void fold(struct paths *paths)
{
	for (struct step *step = paths->newest; step; step = step->older)
		while (step->before && step->before->holders == 1 &&
		       step->end_ns - step->before->begin_ns <= paths->grain_ns)
			absorb_before(paths, step);
}

void paths_bound(struct paths *paths)
{
	int64_t first_ns = INT64_MAX, last_ns = 0;

	if (paths->count <= paths->most || paths->count <= paths->fold_at)
		return;
	for (const struct step *step = paths->newest; step; step = step->older) {
		first_ns = min64(first_ns, step->begin_ns);
		last_ns = max64(last_ns, step->end_ns);
	}
	paths->grain_ns = paths->grain_ns ?: FIRST_GRAIN_NS;
	/* Steps that are held can't be folded, and must not make the rest needlessly coarse. */
	for (size_t before = SIZE_MAX;
	     fold(paths), paths->count > paths->most / 2 && paths->grain_ns < last_ns - first_ns;
	     paths->grain_ns *= 2) {
		if (paths->count == before && paths->grain_ns > (last_ns - first_ns) / 1024)
			break;
		before = paths->count;
	}
	paths->fold_at = 2 * paths->count;
}
