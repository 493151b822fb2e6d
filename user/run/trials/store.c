#include "run/trials/store.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/number.h"
#include "base/safe_open.h"
#include "base/units.h"
#include "event/event.h"
#include "run/final_summary.h"
#include "run/trials/depends.h"
#include "run/trials/plan.h"
#include "trace/outcome.h"

#define SEED_MASK 0xffffff
/* A run that is told to end gives its workload five seconds. */
#define ENDING_PATIENCE_NS (15 * SECOND)

static bool exists(const struct directory *store, const char *path)
{
	return faccessat(store->fd, path, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

static json_t *load(int directory, const char *name)
{
	AUTO_CLOSE int fd = safe_open_beneath(directory, name, O_RDONLY | O_NONBLOCK);
	AUTO_BUFFER struct buffer text = {0};

	if (fd < 0 || file_read_all(fd, SAMPLE_BYTES_MAX, &text) < 0)
		return NULL;
	return json_loadb(buffer_text(&text), text.size, 0, NULL);
}

/* Until a trial has begun, the plan may change freely: there are no runs to mix up. */
static bool has_begun(const struct directory *store, json_t *plan)
{
	const char *name;
	json_t *command;

	json_object_foreach (json_object_get(plan, "cases"), name, command)
		if (exists(store, name))
			return true;
	return false;
}

static int save(const struct directory *store, const json_t *plan)
{
	AUTO_FREE char *dumped = json_dumps(plan, JSON_INDENT(2));
	AUTO_FREE char *text = xasprintf("%s\n", dumped);
	int error = file_replace_in(store->fd, TRIAL_PLAN_FILE, text, strlen(text));

	if (error < 0)
		log_line("can't write %s/" TRIAL_PLAN_FILE ": %s", store->name, strerror(-error));
	return error;
}

static int begin(const struct directory *store, const struct trials *trials, const json_t *plan)
{
	ARRAY_EACH (each, trials->cases)
		if (exists(store, each->name))
			return log_fail(-EEXIST,
					"%s/%s is there already, and is not from these trials; "
					"choose another directory with -o",
					store->name, each->name);
	return save(store, plan);
}

static int64_t find_last_round(const struct directory *store, const char *case_name)
{
	int fd = safe_open_beneath(store->fd, case_name, O_DIRECTORY);
	AUTO_CLOSEDIR DIR *entries = fd < 0 ? NULL : fdopendir(fd);
	int64_t last = 0, round;

	for (struct dirent *entry; entries && (entry = readdir(entries));)
		if (units_parse_integer(entry->d_name, &round) == 0 && round <= REPEAT_MOST)
			last = max64(last, round);
	return last;
}

static int64_t modified_ns(const struct directory *store, const char *name)
{
	struct stat about;

	return fstatat(store->fd, name, &about, AT_SYMLINK_NOFOLLOW) < 0
		       ? 0
		       : clock_ns_of(about.st_mtim);
}

/*
 * What the trials changed themselves is older than their end, when the plan is touched. If they
 * were killed, the last one's directory must do.
 */
static int check_files(const struct directory *store, const struct trials *trials,
		       const struct user *user)
{
	int64_t ended_ns = modified_ns(store, TRIAL_PLAN_FILE);
	AUTO_FREE char *changed = NULL;

	ARRAY_EACH (each, trials->cases) {
		AUTO_FREE char *last =
			xasprintf("%s/%" PRId64, each->name, find_last_round(store, each->name));

		ended_ns = max64(ended_ns, modified_ns(store, last));
	}
	ARRAY_EACH (each, trials->cases)
		changed = changed ?: depends_find_changed(each->command, user, ended_ns)
				  ?: depends_find_changed(each->steps[STEP_SERVICE], user, ended_ns);
	if (!changed)
		return 0;
	return log_fail(-EINVAL,
			"%s has changed since the trials in %s; choose another directory with -o",
			changed, store->name);
}

/* The later trials get a shell just where the earlier ones did. */
static int resume(const struct directory *store, struct trials *trials, json_t *earlier,
		  json_t *plan)
{
	trials->shares_shell = json_is_true(json_object_get(earlier, "shares_shell"));
	if (!trial_plan_is_old(earlier))
		return 0;
	log_line("an earlier release began %s, and did not record the working directory or the "
		 "input; they are taken to be the same",
		 store->name);
	json_object_set_new(earlier, "shares_shell", json_false());
	json_object_update_missing(earlier, plan);
	return save(store, earlier);
}

static int settle_plan(const struct directory *store, struct trials *trials,
		       const struct collector_specs *specs, const struct user *user)
{
	json_auto_t *earlier = load(store->fd, TRIAL_PLAN_FILE), *plan = NULL;
	const json_t *seed = json_object_get(earlier, "seed");
	AUTO_BUFFER struct buffer difference = {0};

	if (exists(store, TRIAL_PLAN_FILE) &&
	    !(json_is_integer(seed) && json_is_object(json_object_get(earlier, "cases"))))
		return log_fail(-EINVAL,
				"%s/" TRIAL_PLAN_FILE " can't be read as a plan of trials; choose "
				"another directory with -o",
				store->name);
	if (trials->seed == NO_SEED)
		trials->seed = seed ? json_integer_value(seed) : clock_now_ns() & SEED_MASK;
	plan = trial_plan_json(trials, specs, user, earlier);
	if (!has_begun(store, earlier))
		return begin(store, trials, plan);
	if (trial_plan_differs(earlier, plan, &difference))
		return log_fail(-EINVAL,
				"%s holds other trials: %s; repeat the earlier command, or choose "
				"another directory with -o",
				store->name, difference.data);
	return check_files(store, trials, user) ?: resume(store, trials, earlier, plan);
}

int trial_store_open(struct directory *store, struct trials *trials,
		     const struct collector_specs *specs, const struct user *owner)
{
	const char *output = trials->config.stream.output;
	int error = (output ? directory_share : directory_create)(store, output, owner->uid,
								  owner->gid);

	if (error < 0)
		return error;
	if (flock(store->fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
		error = log_fail(-EBUSY,
				 "another lockstep is using %s; wait for it, or choose another "
				 "directory with -o",
				 store->name);
	else if (exists(store, "run.json"))
		error = log_fail(-EEXIST, "%s is a run; choose another directory with -o",
				 store->name);
	else
		error = settle_plan(store, trials, specs, owner);
	if (error < 0)
		directory_close(store, false);
	return error;
}

void trial_store_close(struct directory *store)
{
	utimensat(store->fd, TRIAL_PLAN_FILE, NULL, AT_SYMLINK_NOFOLLOW);
	directory_close(store, false);
}

struct design trial_store_design(const struct directory *store, const struct trials *trials)
{
	json_auto_t *plan = load(store->fd, TRIAL_PLAN_FILE);
	int64_t begun = 0;

	ARRAY_EACH (each, trials->cases)
		begun = max64(begun, find_last_round(store, each->name));
	return design_settle(trials, json_object_get(plan, "design"), begun);
}

int trial_store_save_design(const struct directory *store, const struct design *design)
{
	json_auto_t *plan = design->is_sequential ? load(store->fd, TRIAL_PLAN_FILE) : NULL;

	if (!design->is_sequential)
		return 0;
	if (json_object_set_new(plan, "design", design_json(design)) < 0)
		return log_fail(-EINVAL, "%s/" TRIAL_PLAN_FILE " is gone, or damaged", store->name);
	return save(store, plan);
}

static char *find_free(const struct directory *store, const char *stem)
{
	for (int attempt = 1;; attempt++) {
		char *place = xasprintf("%s-%d", stem, attempt);

		if (!exists(store, place))
			return place;
		free(place);
	}
}

char *trial_store_place(const struct directory *store, const struct planned_trial *trial)
{
	AUTO_FREE char *stem = xasprintf("%s/.warmup", trial->of->name);

	return trial->number ? xasprintf("%s/%" PRId64, trial->of->name, trial->number)
			     : find_free(store, stem);
}

/* A run keeps its directory locked. */
static void await_ending(int run)
{
	int64_t until_ns = clock_now_ns() + ENDING_PATIENCE_NS;

	while (flock(run, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK &&
	       clock_now_ns() < until_ns)
		clock_sleep(20 * MS);
}

struct trial_outcome trial_store_outcome(const struct directory *store, const char *place)
{
	AUTO_CLOSE int run = safe_open_beneath(store->fd, place, O_DIRECTORY);
	json_auto_t *manifest = NULL;
	struct outcome outcome;

	if (run < 0)
		return (struct trial_outcome){.state = exists(store, place) ? TRIAL_CUT
									    : TRIAL_MISSING};
	await_ending(run);
	manifest = load(run, "run.json");
	outcome = outcome_read(manifest);
	if (!outcome.is_complete || outcome.status == NO_STATUS ||
	    final_summary_shows_loss(manifest))
		return (struct trial_outcome){.state = TRIAL_CUT};
	return (struct trial_outcome){outcome.failure ? TRIAL_FAILED : TRIAL_PASSED, outcome.status,
				      outcome.failure == FAILURE_INTERRUPTED,
				      outcome.has_cost ? outcome.cost.wall_ns : NO_DURATION};
}

bool trial_store_was_repeated(const struct directory *store, const struct trials *trials,
			      int64_t round)
{
	AUTO_FREE char *first =
		xasprintf("%s/.%" PRId64 "-disturbed-1", trials->cases.at[0].name, round);

	return exists(store, first);
}

int trial_store_set_aside(const struct directory *store, const struct planned_trial *trial,
			  enum aside why)
{
	const char *name = trial->of->name;
	AUTO_FREE char *place = trial_store_place(store, trial);
	AUTO_FREE char *stem = xasprintf("%s/.%" PRId64 "-%s", name, trial->number,
					 why == ASIDE_CUT ? "cut" : "disturbed");
	AUTO_FREE char *aside = find_free(store, stem);
	AUTO_CLOSE int group = safe_open_beneath(store->fd, name, O_DIRECTORY);

	if (group < 0 || renameat(group, basename(place), group, basename(aside)) < 0)
		return log_fail(-EIO, "can't move %s/%s aside: %s; move it yourself", store->name,
				place, strerror(group < 0 ? -group : errno));
	if (why == ASIDE_CUT)
		log_line("%s is incomplete, so it does not count; its run is now in %s/%s", place,
			 store->name, aside);
	return 0;
}
