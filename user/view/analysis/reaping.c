#include "view/analysis/reaping.h"

#include "base/text.h"
#include "view/analysis/phases.h"

/* Programs whose work is to start others, and which write next to nothing themselves. */
#define LAUNCHERS                                                                                  \
	" sh bash dash zsh ksh fish csh tcsh sudo su runuser timeout time xargs make gmake ninja " \
	"flock chrt perf "
/*
 * A smaller jump stays with the process, unless the process does no I/O itself and the jump matches
 * a child.
 */
#define JUMP_BYTES_LEAST (64.0 * 1024)
/* No process moves this much in less than a tick of CPU time. */
#define BYTES_WITHOUT_CPU (32.0 * 1024 * 1024)
/* The amounts have two decimals, and are rescaled. */
#define ROUNDING 0.005
/*
 * In its last, unsampled stretch, a child can have done up to this many times its previous sample's
 * I/O.
 */
#define LAST_STRETCH_MOST 100
/* Of the processes that ended, only the latest are tried. */
#define ENDED_TRIED 256
/*
 * A child is large if it explains this share of a jump. An unrelated process seldom does that much
 * and ends just then.
 */
#define LARGE_CHILD_SHARE 0.1

/* A sample in which a process's I/O may not be its own. */
struct jump {
	size_t process, sample;
	double bytes;
	double sudden_bytes; /* above those of the samples on both sides */
	bool is_not_own;     /* none of it can be its own */
};

struct life {
	size_t process;
	size_t last_sample;
	double bytes;      /* all that it was seen to do, its children's included */
	double last_bytes; /* of its own, in its last sample */
	bool is_reaped;
};

struct reaping {
	const struct analysis_run *run;
	const struct io_processes *processes;
	ARRAY(struct jump) jumps;
	ARRAY(struct life) lives;
	struct credits credits;
};

static double *read_bytes(const struct analysis_run *run, const struct io_process *process)
{
	const struct series *io = process->io;
	double *bytes = values_read(&io->values);

	for (size_t i = 0; i < io->values.count; i++)
		bytes[i] = isnan(bytes[i]) ? 0
					   : bytes[i] * process->factor *
						     (io->kind == KIND_COUNT
							      ? 1
							      : sample_seconds(run, io->collector,
									       io->first + i));
	bytes[io->values.count] = 0;
	return bytes;
}

static void study(struct reaping *reaping, size_t index)
{
	const struct io_process *process = &reaping->processes->at[index];
	const struct series *io = process->io, *cpu = process->cpu;
	AUTO_FREE double *bytes = read_bytes(reaping->run, process);
	AUTO_FREE double *busy = cpu ? values_read(&cpu->values) : NULL;
	bool is_launcher = process->is_lockstep || word_in(process->name, LAUNCHERS);
	struct life life = {.process = index, .last_sample = io->first + io->values.count - 1};

	for (size_t i = 0; i < io->values.count; i++) {
		size_t sample = io->first + i;
		bool is_idle = cpu && sample - cpu->first < cpu->values.count &&
			       busy[sample - cpu->first] == 0;
		struct jump jump = {index, sample, bytes[i],
				    bytes[i] - fmax(i > 0 ? bytes[i - 1] : 0, bytes[i + 1]),
				    is_launcher || (is_idle && bytes[i] > BYTES_WITHOUT_CPU)};

		life.bytes += bytes[i];
		life.last_bytes = jump.is_not_own ? 0 : bytes[i];
		/* A busy process's first sample is its own start. */
		if (jump.is_not_own ? jump.bytes > 0
				    : jump.sudden_bytes >= JUMP_BYTES_LEAST && (i > 0 || is_idle))
			ARRAY_ADD(reaping->jumps, jump);
	}
	if (life.bytes > 0)
		ARRAY_ADD(reaping->lives, life);
}

static int by_sample(const void *a, const void *b)
{
	const struct jump *one = a, *other = b;

	if (one->sample != other->sample)
		return one->sample < other->sample ? -1 : 1;
	return other->is_not_own - one->is_not_own;
}

static int by_end(const void *a, const void *b)
{
	const struct life *one = a, *other = b;

	if (one->last_sample != other->last_sample)
		return one->last_sample < other->last_sample ? -1 : 1;
	return (one->bytes > other->bytes) - (one->bytes < other->bytes);
}

static void credit(struct reaping *reaping, size_t process, size_t sample, double bytes,
		   bool is_to_children)
{
	if (!reaping->processes->at[process].is_lockstep && bytes != 0)
		ARRAY_ADD(reaping->credits,
			  {reaping->processes->at[process].io, is_to_children, sample, bytes});
}

/* A process that does I/O itself is only taken for the parent of one that has just gone. */
static bool can_be_child(const struct life *life, const struct jump *jump, double left)
{
	return !life->is_reaped && life->bytes <= left * (1 + ROUNDING) &&
	       (jump->is_not_own || (life->last_sample + 1 == jump->sample &&
				     life->bytes >= jump->sudden_bytes / LAST_STRETCH_MOST));
}

/* What is left of a jump, and the busiest of its children that ran until then. */
struct match {
	double left;
	const struct life *busiest;
};

static void match_children(struct reaping *reaping, const struct jump *jump, size_t ended,
			   double bytes_least, struct match *match)
{
	for (size_t i = ended; i-- > 0 && ended - i <= ENDED_TRIED;) {
		struct life *life = &reaping->lives.at[i];

		if (life->bytes < bytes_least || !can_be_child(life, jump, match->left))
			continue;
		life->is_reaped = true;
		match->left = fmax(match->left - life->bytes, 0);
		if (life->last_sample + 1 == jump->sample &&
		    (!match->busiest || life->last_bytes > match->busiest->last_bytes))
			match->busiest = life;
	}
}

/* `ended` is the number of lives that were over before the jump. */
static void explain(struct reaping *reaping, const struct jump *jump, size_t ended)
{
	double before = jump->is_not_own ? jump->bytes : jump->sudden_bytes, left;
	struct match match = {before, NULL};
	const struct life *busiest;

	/*
	 * Match large children first, or small unrelated processes that ended later would use up
	 * the jump.
	 */
	match_children(reaping, jump, ended, before * LARGE_CHILD_SHARE, &match);
	match_children(reaping, jump, ended, 0, &match);
	left = match.left;
	busiest = match.busiest;
	if (!jump->is_not_own || left < JUMP_BYTES_LEAST) {
		credit(reaping, jump->process, jump->sample, left - before, false);
		return;
	}
	credit(reaping, jump->process, jump->sample, -before, false);
	if (left < before * ROUNDING && !busiest)
		return;
	/*
	 * The rest was done since the last sample: by a child that was busy then, or by new ones.
	 */
	if (busiest && left <= busiest->last_bytes * LAST_STRETCH_MOST)
		credit(reaping, busiest->process, jump->sample, left, false);
	else
		credit(reaping, jump->process, jump->sample, left, true);
}

struct credits reaping_find_credits(const struct analysis_run *run,
				    const struct io_processes *processes)
{
	struct reaping reaping = {.run = run, .processes = processes};
	size_t ended = 0;

	for (size_t i = 0; i < processes->count; i++)
		study(&reaping, i);
	if (reaping.jumps.count > 0)
		qsort(reaping.jumps.at, reaping.jumps.count, sizeof(struct jump), by_sample);
	if (reaping.lives.count > 0)
		qsort(reaping.lives.at, reaping.lives.count, sizeof(struct life), by_end);
	ARRAY_EACH (jump, reaping.jumps) {
		while (ended < reaping.lives.count &&
		       reaping.lives.at[ended].last_sample < jump->sample)
			ended++;
		explain(&reaping, jump, ended);
	}
	free(reaping.jumps.at);
	free(reaping.lives.at);
	return reaping.credits;
}
