#include "dataset/usage.h"

#include "base/number.h"
#include "base/text.h"
#include "dataset/phases.h"

/* A host's array begins with the phases that have no index. */
#define FIRST_PHASE PHASE_WORKING

struct finding_usage {
	struct dataset *dataset;
	struct host *host;
	int phases;
	size_t step; /* the first of the path that may reach into the next slice */
};

static struct phase_usage *usage_at(const struct host *host, int phase)
{
	return &host->usage[phase - FIRST_PHASE];
}

static struct usage *reach(const struct finding_usage *own, int phase, uint32_t account)
{
	struct usage **usage = ARRAY_REACH(usage_at(own->host, phase)->accounts, account);

	return *usage = *usage ?: dataset_keep(own->dataset, xcalloc(1, sizeof(**usage)));
}

static int64_t overlap_ns(const struct host *host, int phase, int64_t begin_ns, int64_t end_ns)
{
	if (phase == NO_PHASE)
		return 0;
	return usage_at(host, phase)->is_whole
		       ? end_ns - begin_ns
		       : extent_overlap_ns(phase_extent(host, phase), begin_ns - host->origin_ns,
					   end_ns - host->origin_ns);
}

static double seconds_inside(const struct path_step *step, const struct account_slice *slice)
{
	return seconds_of(step->own_ns) *
	       (double)max64(min64(step->end_ns, slice->end_ns) -
				     max64(step->begin_ns, slice->begin_ns),
			     0) /
	       (double)(step->end_ns - step->begin_ns);
}

/* The seconds of threads in one slice. The first three are of the workload and its servers. */
struct load {
	double running_s, worked_s;
	double waited_s; /* for a CPU, by threads that could have used any */
	double others_s; /* that `other` processes ran */
	double taken_s;  /* of that, on a CPU that a followed thread waited for */
	/* Also where they had a CPU to themselves, and so crowded those threads onto the rest. */
	double displaced_s;
};

static struct load load_of(const struct host *host, const struct account_slice *slice)
{
	double idle_s = host->cpus * seconds_of(slice->end_ns - slice->begin_ns);
	struct load load = {0};

	ARRAY_EACH (each, slice->amounts) {
		enum owner owner = host->accounts.at[each->account].owner;
		double running_s = each->what == THREAD_RUNNING ? each->amount : 0;

		idle_s -= running_s;
		if (owner_is_followed(owner)) {
			load.running_s += running_s;
			load.worked_s += each->what <= THREAD_DISK ? each->amount : 0;
			load.waited_s += each->what == THREAD_CPU ? each->amount : 0;
			load.waited_s -= each->what == AMOUNT_PINNED ? each->amount : 0;
		} else if (owner == OWNER_OTHER) {
			load.others_s += running_s;
			load.taken_s += each->what == AMOUNT_TAKEN ? each->amount : 0;
		}
	}
	/* While a CPU is idle, nobody is in the way. */
	load.displaced_s = fmax(fmin(load.others_s, load.waited_s) - fmax(idle_s, 0), 0);
	return load;
}

/*
 * Work that is not on the path is taken to fall into its sleeps, which may be too much but is never
 * too little. The path's own work is taken to lose the share that all the threads lose.
 */
static void find_hindrance(struct finding_usage *own, const struct account_slice *slice,
			   const struct load *load)
{
	struct accounts *accounts = &own->host->accounts;
	double slept_s = 0, active_s = 0, competed_s = 0, disturbed_s = 0,
	       worked_s = load->worked_s;
	double crowded_s, taken_s;
	size_t end;

	while (own->step < accounts->path.count &&
	       accounts->path.at[own->step].end_ns <= slice->begin_ns)
		own->step++;
	for (end = own->step;
	     end < accounts->path.count && accounts->path.at[end].begin_ns < slice->end_ns; end++) {
		const struct path_step *step = &accounts->path.at[end];
		double inside_s = seconds_inside(step, slice);

		slept_s += step->state == THREAD_SLEEP ? inside_s : 0;
		worked_s -= step->state <= THREAD_DISK ? inside_s : 0;
		active_s += step->state <= THREAD_CPU ? inside_s : 0;
		competed_s += step_competed(accounts, step) ? inside_s : 0;
		disturbed_s += step_is_disturbed(accounts, step) ? inside_s : 0;
	}
	crowded_s = fmin(fmax(active_s * load->displaced_s / (load->running_s + load->displaced_s) -
				      disturbed_s,
			      0),
			 competed_s);
	taken_s = fmax(load->taken_s, load->displaced_s) - disturbed_s - crowded_s;
	for (struct path_step *step = accounts->path.at + own->step; step < accounts->path.at + end;
	     step++) {
		double inside_s = seconds_inside(step, slice);

		if (step->state == THREAD_SLEEP && slept_s > 0 && worked_s > 0) {
			inside_s *= fmin(worked_s / slept_s, 1);
			step->worked_s += inside_s;
			step->hindered_s += inside_s * fmin(fmax(taken_s / worked_s, 0), 1);
		} else if (crowded_s > 0 && step_competed(accounts, step)) {
			step->hindered_s += crowded_s * inside_s / competed_s;
		}
	}
}

static void take_slice(void *context, const struct account_slice *slice)
{
	struct finding_usage *own = context;
	struct load load = load_of(own->host, slice);
	/* Of each second that an `other` process ran. */
	double crowding = fmax((load.displaced_s - load.taken_s) / load.others_s, 0);

	if (own->host->accounts.path.count > 0)
		find_hindrance(own, slice, &load);
	for (int phase = FIRST_PHASE; phase < own->phases; phase++) {
		int64_t inside_ns = overlap_ns(own->host, phase, slice->begin_ns, slice->end_ns);
		double share = (double)inside_ns / (double)(slice->end_ns - slice->begin_ns);

		if (inside_ns <= 0)
			continue;
		usage_at(own->host, phase)->seconds += seconds_of(inside_ns);
		ARRAY_EACH (amount, slice->amounts) {
			double *amounts;

			if (amount_is_bytes(amount->what) && usage_at(own->host, phase)->is_whole)
				continue;
			amounts = reach(own, phase, amount->account)->amounts;
			amounts[amount->what] += share * amount->amount;
			if (amount->what == THREAD_RUNNING &&
			    own->host->accounts.at[amount->account].owner == OWNER_OTHER)
				amounts[AMOUNT_TAKEN] += share * crowding * amount->amount;
		}
	}
}

static void take_process(void *context, const struct account_process *process)
{
	const struct finding_usage *own = context;
	const struct accounts *accounts = &own->host->accounts;
	const struct event_process *told = &process->told;
	int64_t begin_ns = told->begin_ns < 0 ? accounts->begin_ns : told->begin_ns;
	int64_t end_ns = max64(told->end_ns < 0 ? accounts->end_ns : told->end_ns, begin_ns + 1);
	struct phase_usage *whole = usage_at(own->host, PHASE_WHOLE);
	const struct account *account = &accounts->at[process->account];
	double cpu_s = seconds_of(told->user_ns + told->system_ns);

	if (account->owner == OWNER_OTHER && cpu_s >= BUSY_SHARE_LEAST * whole->seconds)
		ARRAY_ADD(whole->busy_others, {(pid_t)told->pid, account->name, cpu_s});
	for (int phase = FIRST_PHASE; phase < own->phases; phase++) {
		struct usage *usage;

		if (overlap_ns(own->host, phase, begin_ns, end_ns) <= 0)
			continue;
		usage = reach(own, phase, (uint32_t)process->account);
		usage->processes++;
		usage_at(own->host, phase)->has_elders |= told->owner == OWNER_WORKLOAD &&
							  told->begin_ns < 0 &&
							  told->pid != own->host->workload_pid;
		usage->peak_bytes = fmax(usage->peak_bytes, (double)told->max_rss_bytes);
		usage->system_s += seconds_of(told->system_ns);
		if (!usage_at(own->host, phase)->is_whole)
			continue;
		usage->cpu_s += cpu_s;
		usage->amounts[AMOUNT_READ_BYTES] += (double)told->read_bytes;
		usage->amounts[AMOUNT_WRITE_BYTES] += (double)told->write_bytes;
	}
}

static void sum_owners(const struct accounts *accounts, struct phase_usage *phase)
{
	ARRAY_EACH (each, phase->accounts) {
		struct usage *usage = *each,
			     *all = &phase->owners[accounts->at[each - phase->accounts.at].owner];

		if (!usage)
			continue;
		usage->cpu_s = phase->is_whole ? usage->cpu_s : usage->amounts[THREAD_RUNNING];
		for (int i = 0; i < AMOUNTS; i++)
			all->amounts[i] += usage->amounts[i];
		all->cpu_s += usage->cpu_s;
		all->system_s += usage->system_s;
		all->processes += usage->processes;
		all->peak_bytes = fmax(all->peak_bytes, usage->peak_bytes);
	}
}

/* A snapshot, or a run that is still going on or was killed, lacks the processes that had not
 * ended. */
static bool has_all_processes(const struct host *host)
{
	return !json_object_get(host->manifest, "snapshot") &&
	       word_in(json_string_value(json_object_get(host->manifest, "ending")) ?: "?",
		       " complete interrupted failed cut_short ");
}

/* The tasks are followed from just before the workload's start to just after its end. */
static bool is_whole(const struct dataset *dataset, const struct host *host, int phase)
{
	const struct extent *extent = phase_extent(host, phase), *working = &host->working;

	return phase == PHASE_WHOLE ||
	       (!dataset->is_part && extent->count == 1 && working->count == 1 &&
		extent->at[0].begin_ns <= working->at[0].begin_ns &&
		extent->at[0].end_ns >= working->at[0].end_ns);
}

void usage_find(struct dataset *dataset, struct host *host)
{
	struct finding_usage own = {dataset, host, (int)dataset->phases.count, 0};

	if (!host->accounts.end_ns)
		return;
	host->usage = dataset_keep(
		dataset, xcalloc((size_t)(own.phases - FIRST_PHASE), sizeof(*host->usage)));
	for (int phase = FIRST_PHASE; phase < own.phases; phase++)
		usage_at(host, phase)->is_whole = phase != NO_PHASE && has_all_processes(host) &&
						  is_whole(dataset, host, phase);
	accounts_each_slice(&host->accounts, take_slice, &own);
	accounts_each_process(&host->accounts, take_process, &own);
	dataset_keep(dataset, usage_at(host, PHASE_WHOLE)->busy_others.at);
	for (int phase = FIRST_PHASE; phase < own.phases; phase++) {
		sum_owners(&host->accounts, usage_at(host, phase));
		dataset_keep(dataset, usage_at(host, phase)->accounts.at);
	}
}

/* A baseline touches the time that was followed only at its edge. */
const struct phase_usage *usage_in(const struct host *host, int phase)
{
	const struct phase_usage *usage = host->usage ? usage_at(host, phase) : NULL;

	if (!usage || usage->seconds == 0)
		return NULL;
	return usage->is_whole || phase < NO_PHASE ||
			       2 * usage->seconds > extent_seconds(phase_extent(host, phase))
		       ? usage
		       : NULL;
}
