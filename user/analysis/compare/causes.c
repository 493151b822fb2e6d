#include "analysis/compare/causes.h"

#include "dataset/phases.h"
#include "dataset/usage.h"

/* A wait explains a loss of parallelism only if so many more threads are in it, on average. */
#define WAITING_THREADS_LEAST 0.15
/* A thread that is asleep for all but this share of the time is idle. */
#define IDLE_SLACK 0.1
#define FUNCTION_SHARE_LEAST (1 / 3.0)
/* To rule out a function with less of a cause would take most of any budget. */
#define FUNCTION_SHARE_SOUGHT (2 / 3.0)
/* Less is an error of floating point. */
#define ROUNDING_S 1e-15

/* The seconds of one program, state and call, beside the matched values. */
struct part {
	struct path_share what;
	const char *base_program;
	struct samples samples;
};

struct parts {
	ARRAY_MEMBERS(struct part);
	struct map places;
};

struct known_program {
	const char *name;
	enum owner owner;
	bool is_in[2];
	double seconds; /* on the path, in a mean trial */
	const struct known_program *twin;
};

struct splitting {
	const struct cause_question *question;
	ARRAY(struct known_program) programs;
	struct map program_places;
	struct parts path, threads;
	struct samples spans; /* each trial's whole time, on the scale of its parts */
};

static size_t count_of(const struct splitting *own, int of)
{
	return own->question->matched->trials[of].count;
}

static const struct disturbance *disturbance_at(const struct splitting *own, int of, size_t index)
{
	const struct counted_case *counted = own->question->cases[of];
	size_t place = 0;

	while (counted->trials.at[place] != own->question->matched->trials[of].at[index])
		place++;
	return &counted->disturbances[place];
}

static const struct host *host_at(const struct splitting *own, int of, size_t index)
{
	return own->question->matched->trials[of].at[index]->hosts.at[0];
}

static struct known_program *reach_program(struct splitting *own, const char *name,
					   enum owner owner)
{
	AUTO_FREE char *key = xasprintf("%d %s", owner, name);
	size_t place = map_place(&own->program_places, key, own->programs.count);

	if (place == own->programs.count)
		ARRAY_ADD(own->programs, {name, .owner = owner});
	return ARRAY_REACH(own->programs, place);
}

static void note_programs(struct splitting *own, int of, size_t index)
{
	ARRAY_EACH (account, host_at(own, of, index)->accounts)
		reach_program(own, account->name, account->owner)->is_in[of] = true;
	ARRAY_EACH (share, disturbance_at(own, of, index)->path.shares)
		reach_program(own, share->program, share->owner)->seconds +=
			share->seconds / (double)count_of(own, of);
}

static bool is_single(const struct known_program *program, int of)
{
	return program->is_in[of] && !program->is_in[!of] && !program->twin && *program->name &&
	       program->seconds > 0 && owner_is_followed(program->owner);
}

/*
 * ./old and ./new are one program in two versions. The longest that only the base runs is paired
 * with the one that only the other runs, and that is most like it in time; and so on.
 */
static bool pair_programs(struct splitting *own, enum owner owner)
{
	struct known_program *old = NULL, *new = NULL;

	ARRAY_EACH (each, own->programs)
		if (is_single(each, BASE) && each->owner == owner &&
		    (!old || each->seconds > old->seconds))
			old = each;
	ARRAY_EACH (each, own->programs)
		if (old && is_single(each, OTHER) && each->owner == owner &&
		    (!new || fabs(log(each->seconds / old->seconds)) <
				     fabs(log(new->seconds / old->seconds))))
			new = each;
	if (!new)
		return false;
	old->twin = new;
	new->twin = old;
	return true;
}

static struct part *reach_part(struct splitting *own, struct parts *parts, struct path_share what)
{
	const struct known_program *program = *what.program
						      ? reach_program(own, what.program, what.owner)
						      : &(struct known_program){.name = ""};
	const struct known_program *old = program->is_in[BASE] ? program : program->twin;
	AUTO_FREE char *key = xasprintf("%d %d %s %s", what.owner, what.state, what.call,
					program->twin ? old->name : program->name);
	size_t place = map_place(&parts->places, key, parts->count);
	struct part *part = ARRAY_REACH(*parts, place);

	if (!part->what.program) {
		part->what = (struct path_share){what.program, what.owner, what.state, what.call,
						 .by = ""};
		part->samples.is_paired = own->spans.is_paired;
		for (int of = BASE; of <= OTHER; of++)
			ARRAY_REACH(part->samples.of[of], count_of(own, of) - 1);
	} else if (!program->is_in[BASE] && strcmp(part->what.program, what.program) != 0) {
		/* The base's trials came first. */
		part->base_program = part->what.program;
		part->what.program = what.program;
	}
	if (what.by && *what.by)
		part->what.by = what.by;
	return part;
}

static double scale_at(const void *context, int of, size_t index)
{
	const struct splitting *own = context;

	return own->question->throughput ? 1 / (own->question->matched->samples.of[of].at[index] *
						disturbance_at(own, of, index)->wall_s)
					 : 1;
}

static const char *successor_of(const void *context, const char *name, enum owner owner)
{
	const struct splitting *own = context;
	AUTO_FREE char *key = xasprintf("%d %s", owner, name);
	ssize_t place = map_get(&own->program_places, key);
	const struct known_program *program = place >= 0 ? &own->programs.at[place] : NULL;

	return program && program->twin && program->is_in[BASE] ? program->twin->name : name;
}

static void add_trial(struct splitting *own, int of, size_t index)
{
	const struct cause_question *question = own->question;
	const struct disturbance *trial = disturbance_at(own, of, index);
	const struct host *host = host_at(own, of, index);
	const struct phase_usage *usage = usage_in(host, PHASE_WHOLE);
	double value = question->matched->samples.of[of].at[index];
	double scale = scale_at(own, of, index);

	ARRAY_ADD(own->spans.of[of], question->throughput ? 1 / value : value);
	ARRAY_EACH (share, trial->path.shares)
		reach_part(own, &own->path, *share)->samples.of[of].at[index] +=
			scale *
			(share->seconds - (question->is_corrected ? share->disturbed_s : 0));
	reach_part(own, &own->path,
		   (struct path_share){"", OWNER_WORKLOAD, THREAD_OTHER, .call = ""})
		->samples.of[of]
		.at[index] += scale * (trial->wall_s - trial->path.seconds);
	for (size_t i = 0; i < usage->accounts.count; i++) {
		const struct account *account = &host->accounts.at[i];

		for (enum thread_state state = 0; usage->accounts.at[i] && state < THREAD_STATES &&
						  owner_is_followed(account->owner);
		     state++) {
			/* A long wait in a futex is that of an idle thread. */
			bool only_contended =
				state == THREAD_LOCK && disturbance_path_is_timer(&trial->path);
			double seconds =
				usage->accounts.at[i]
					->amounts[only_contended ? AMOUNT_CONTENDED : (int)state];

			if (seconds > 0)
				reach_part(own, &own->threads,
					   (struct path_share){account->name, account->owner, state,
							       .call = ""})
					->samples.of[of]
					.at[index] += scale * seconds;
		}
	}
}

static struct cause estimate(const struct splitting *own, const struct part *part)
{
	struct shift shift = shift_of_part(&own->question->matched->samples, &part->samples);
	struct cause cause = {part->what, part->base_program,
			      shift_interval(&shift, own->question->alpha), NULL};

	cause.what.seconds = shift.estimate;
	return cause;
}

/* How many threads it stands for, on average. */
static double threads_in(const struct splitting *own, const struct part *part, int of)
{
	const struct samples *matched = &own->question->matched->samples;

	return shift_of_part(matched, &part->samples).centres[of] /
	       shift_of_part(matched, &own->spans).centres[of];
}

/* The wait for another thread that the most threads have joined, or for a `sign` of -1 left. */
static const struct part *find_queue(const struct splitting *own, double sign)
{
	const struct part *found = NULL;
	double most = WAITING_THREADS_LEAST;

	ARRAY_EACH (part, own->threads) {
		double more = part->what.state == THREAD_LOCK || part->what.state == THREAD_PIPE
				      ? threads_in(own, part, OTHER) - threads_in(own, part, BASE)
				      : 0;

		if (sign * more > most) {
			most = sign * more;
			found = part;
		}
	}
	return found;
}

static void add_scaled(struct part *to, const struct part *from, double factor)
{
	for (int of = BASE; of <= OTHER; of++)
		for (size_t i = 0; i < from->samples.of[of].count; i++)
			to->samples.of[of].at[i] += factor * from->samples.of[of].at[i];
}

/* From a part of the path that is there. */
static void move_share(struct splitting *own, struct path_share source, struct path_share target,
		       double share)
{
	struct part *to = reach_part(own, &own->path, target),
		    *from = reach_part(own, &own->path, source);

	add_scaled(to, from, share);
	add_scaled(from, from, -share);
}

/*
 * Under a contended lock the path runs for longer, though the threads do no more work: they now do
 * it one after another. That share of the change goes to the wait in which they queue.
 */
static void blame_queue(struct splitting *own, size_t place)
{
	struct path_share what = own->path.at[place].what;
	double grown_s = estimate(own, &own->path.at[place]).what.seconds;
	double share =
		1 - estimate(own, reach_part(own, &own->threads, what)).what.seconds / grown_s;
	const struct part *queue = find_queue(own, copysign(1, grown_s));

	if (!queue || grown_s == 0 || share < 0.5)
		return;
	move_share(own, what, queue->what, fmin(share, 1));
	/* Threads that queue there no longer queue for a CPU, which is no gain of its own. */
	what.state = THREAD_CPU;
	share = -fmin(share, 1) * grown_s /
		estimate(own, reach_part(own, &own->path, what)).what.seconds;
	if (share > 0 && isfinite(share))
		move_share(own, what, queue->what, fmin(share, 1));
}

/*
 * With fewer operations, each bears more of every idle thread's time. So waits for work and for
 * replies are no causes, and nor is the sleep of threads that sleep throughout.
 */
static bool is_work(const struct splitting *own, struct part *part)
{
	enum thread_state state = part->what.state;

	if (state == THREAD_SLEEP)
		add_scaled(part, &(struct part){.samples = own->spans},
			   -floor(fmin(threads_in(own, part, BASE), threads_in(own, part, OTHER)) +
				  IDLE_SLACK));
	return state <= THREAD_DISK || state == THREAD_SLEEP || state == THREAD_LOCK;
}

static int by_size(const void *a, const void *b)
{
	const struct path_share *one = &((const struct cause *)a)->what;
	const struct path_share *other = &((const struct cause *)b)->what;

	return (fabs(one->seconds) < fabs(other->seconds)) -
			       (fabs(one->seconds) > fabs(other->seconds))
		       ?: strcmp(one->program, other->program)
		       ?: (int)one->state - (int)other->state
		       ?: strcmp(one->call, other->call);
}

static bool may_be_in(const struct cause *cause, const struct function_change *function)
{
	return cause->what.state == THREAD_RUNNING && function->owner == cause->what.owner &&
	       strcmp(function->program, cause->what.program) == 0;
}

/* The nearest in size, since one that was only renamed changes by more than any cause. */
static const struct function_change *find_function(const struct causes *causes,
						   const struct cause *cause)
{
	const struct function_change *found = NULL;
	double least = INFINITY;

	if (!(cause->interval.low * cause->interval.high > 0))
		return NULL;
	ARRAY_EACH (each, causes->functions) {
		double share = (causes->are_of_threads ? each->shift.estimate : each->path_s) /
			       cause->what.seconds;

		if (each->has_changed && may_be_in(cause, each) && share >= FUNCTION_SHARE_LEAST &&
		    fabs(log(share)) < least) {
			least = fabs(log(share));
			found = each;
		}
	}
	return found;
}

static bool awaits_function(const struct causes *causes)
{
	const struct cause *first = causes->at;

	if (causes->count == 0 || first->function)
		return false;
	ARRAY_EACH (each, causes->functions) {
		double most = first->what.seconds > 0 ? each->interval.high : each->interval.low;

		if (!each->has_changed && may_be_in(first, each) &&
		    most / first->what.seconds >= FUNCTION_SHARE_SOUGHT)
			return true;
	}
	return false;
}

static bool can_split(const struct splitting *own, bool *has_timer)
{
	const struct cause_question *question = own->question;
	size_t timers = 0;

	for (int of = BASE; of <= OTHER; of++) {
		for (size_t i = 0; i < count_of(own, of); i++) {
			if (disturbance_at(own, of, i)->path.seconds == 0)
				return false;
			timers += disturbance_path_is_timer(&disturbance_at(own, of, i)->path);
		}
	}
	*has_timer = 4 * timers > count_of(own, BASE) + count_of(own, OTHER);
	return count_of(own, BASE) > 0 && count_of(own, OTHER) > 0 &&
	       samples_have_ratio(&question->matched->samples);
}

static void free_parts(struct parts *parts)
{
	ARRAY_EACH (part, *parts)
		FREE_ALL(part->samples.of[BASE].at, part->samples.of[OTHER].at);
	map_free(&parts->places);
	free(parts->at);
}

struct causes causes_find(struct dataset *dataset, const struct cause_question *question)
{
	struct splitting own = {question, .spans.is_paired = question->matched->samples.is_paired};
	struct causes causes = {.throughput = question->throughput};
	struct function_question of_functions = {question->matched, scale_at, successor_of, &own};
	bool has_timer = false;

	if (!can_split(&own, &has_timer)) {
		if (!question->throughput || samples_have_ratio(&question->matched->samples))
			causes.functions = function_changes_find(dataset, &of_functions);
		return causes;
	}
	causes.are_of_threads = has_timer && question->throughput;
	for (int of = BASE; of <= OTHER; of++)
		for (size_t i = 0; i < count_of(&own, of); i++)
			note_programs(&own, of, i);
	while (pair_programs(&own, OWNER_WORKLOAD) || pair_programs(&own, OWNER_SERVER))
		continue;
	for (int of = BASE; of <= OTHER; of++)
		for (size_t i = 0; i < count_of(&own, of); i++)
			add_trial(&own, of, i);
	for (size_t i = 0; i < own.path.count; i++)
		if (own.path.at[i].what.state == THREAD_RUNNING &&
		    owner_is_followed(own.path.at[i].what.owner))
			blame_queue(&own, i);
	ARRAY_EACH (part, *(causes.are_of_threads ? &own.threads : &own.path))
		if ((!causes.are_of_threads || is_work(&own, part)) &&
		    fabs(estimate(&own, part).what.seconds) > ROUNDING_S)
			ARRAY_ADD(causes, estimate(&own, part));
	causes.whole = estimate(&own, &(struct part){.samples = own.spans});
	ARRAY_SORT(causes, by_size);
	causes.functions = function_changes_find(dataset, &of_functions);
	ARRAY_EACH (cause, causes)
		cause->function = find_function(&causes, cause);
	causes.awaits_function = awaits_function(&causes);
	dataset_keep(dataset, causes.at);
	free_parts(&own.path);
	free_parts(&own.threads);
	map_free(&own.program_places);
	FREE_ALL(own.programs.at, own.spans.of[BASE].at, own.spans.of[OTHER].at);
	return causes;
}
