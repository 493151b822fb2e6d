#include "dataset/task_rows.h"

#include "base/number.h"
#include "dataset/edges.h"
#include "dataset/phases.h"
#include "dataset/programs.h"
#include "dataset/usage.h"

/* A column that is being filled, row by row. */
struct sum {
	struct column *column;
	size_t row;
	double value;
	double *parts; /* of a column of the workload's threads; or NULL */
};

struct filling {
	struct host *host;
	/* Where an amount goes; or NULL. */
	struct sum *(*sum_of)(struct filling *filling, const struct account_amount *amount);
	struct sum *sums;
	size_t count;
};

static int64_t followed_ns(const struct host *host, size_t row)
{
	return stretch_overlap_ns(row_stretch(host, row),
				  (struct stretch){host->accounts.begin_ns - host->origin_ns,
						   host->accounts.end_ns - host->origin_ns});
}

/* Outside the time that was followed, only the workload is known to have done nothing. */
static void close_row(const struct host *host, struct sum *sum)
{
	bool is_all = sum->column->role == COLUMN_PROGRAM ||
		      (host_has_workload(host) &&
		       strcmp(sum->column->instance, owner_labels[OWNER_WORKLOAD]) == 0);
	struct stretch own = row_stretch(host, sum->row);
	int64_t window_ns = is_all ? own.end_ns - own.begin_ns : followed_ns(host, sum->row);

	if (window_ns > 0)
		values_put(&sum->column->values, sum->row,
			   threads_rounded(sum->value / seconds_of(window_ns)));
	sum->row++;
	sum->value = 0;
}

static void reach_row(const struct host *host, struct sum *sum, size_t row)
{
	if (sum->column->role == COLUMN_PROGRAM && sum->column->values.count == 0 &&
	    sum->value == 0)
		sum->row = row;
	while (sum->row < row)
		close_row(host, sum);
}

static void add_to_parts(struct filling *filling, const struct account_slice *slice,
			 struct stretch own)
{
	const struct host *host = filling->host;

	for (size_t i = part_after(host, own.begin_ns);
	     i < host->parts.count && host->parts.at[i].stretch.begin_ns < own.end_ns; i++) {
		struct stretch part = host->parts.at[i].stretch;
		double share =
			(double)stretch_overlap_ns(part, own) / (double)(own.end_ns - own.begin_ns);

		ARRAY_EACH (amount, slice->amounts) {
			struct sum *sum = filling->sum_of(filling, amount);

			if (sum && sum->parts)
				sum->parts[i] += share * amount->amount /
						 seconds_of(part.end_ns - part.begin_ns);
		}
	}
}

static void take_slice(void *context, const struct account_slice *slice)
{
	struct filling *filling = context;
	const struct host *host = filling->host;
	int64_t begin_ns = slice->begin_ns - host->origin_ns,
		end_ns = slice->end_ns - host->origin_ns;

	add_to_parts(filling, slice, (struct stretch){begin_ns, end_ns});
	for (size_t row = row_after(host, begin_ns);
	     row < host->rows && row_stretch(host, row).begin_ns < end_ns; row++) {
		int64_t inside_ns = stretch_overlap_ns(row_stretch(host, row),
						       (struct stretch){begin_ns, end_ns});
		double share = (double)max64(inside_ns, 0) / (double)(end_ns - begin_ns);

		ARRAY_EACH (amount, slice->amounts) {
			struct sum *sum = filling->sum_of(filling, amount);

			if (!sum || !sum->column)
				continue;
			reach_row(host, sum, row);
			sum->value += share * amount->amount;
		}
	}
}

static void fill(struct filling *filling)
{
	struct host *host = filling->host;

	accounts_each_slice(&host->accounts, take_slice, filling);
	for (struct sum *sum = filling->sums; sum < filling->sums + filling->count; sum++)
		if (sum->column)
			reach_row(host, sum,
				  sum->column->role == COLUMN_PROGRAM ? sum->row + 1 : host->rows);
	store_flush(&host->derived);
	for (struct sum *sum = filling->sums; sum < filling->sums + filling->count; sum++) {
		if (sum->parts)
			column_set_parts(sum->column, sum->parts);
		if (sum->column)
			host_list_column(host, *ARRAY_ADD(host->own.columns, sum->column));
		free(sum->parts);
	}
	free(filling->sums);
}

static struct sum *sum_of_owner(struct filling *filling, const struct account_amount *amount)
{
	return &filling->sums[(int)filling->host->accounts.at[amount->account].owner * AMOUNTS +
			      amount->what];
}

void tasks_add_columns(struct host *host,
		       bool (*wants)(void *context, const struct host *host, const char *path),
		       void *context)
{
	struct filling filling = {host, sum_of_owner, .count = (size_t)OWNERS * AMOUNTS};
	bool has_server = false, has_any = false;

	if (!host->accounts.end_ns || host->has_no_rows)
		return;
	filling.sums = xcalloc(filling.count, sizeof(*filling.sums));
	ARRAY_EACH (account, host->accounts)
		has_server |= account->owner == OWNER_SERVER;
	for (enum owner owner = 0; owner < OWNERS; owner++) {
		for (int what = 0; what < thread_amounts_of(owner); what++) {
			AUTO_FREE char *path = xasprintf(TASKS_PREFIX "%s.%s", owner_labels[owner],
							 thread_amount_label(what));
			struct column like = {&host->own,
					      path,
					      (char *)owner_labels[owner],
					      (char *)thread_amount_label(what),
					      "threads",
					      KIND_RATE,
					      COLUMN_TASKS,
					      .has_values = true};

			if ((owner == OWNER_SERVER && !has_server) || !wants(context, host, path))
				continue;
			filling.sums[(int)owner * AMOUNTS + what] = (struct sum){
				column_new(&like, &host->derived),
				.parts = host->parts.count > 0 && owner == OWNER_WORKLOAD
						 ? xcalloc(host->parts.count, sizeof(double))
						 : NULL};
			has_any = true;
		}
	}
	if (has_any)
		fill(&filling);
	else
		free(filling.sums);
}

/* The programs are in the order of the accounts. */
static struct sum *sum_of_program(struct filling *filling, const struct account_amount *amount)
{
	struct program *program = &filling->host->programs.at[amount->account];
	enum resource resource = amount->what == THREAD_RUNNING       ? RESOURCE_CPU
				 : amount->what == AMOUNT_READ_BYTES  ? RESOURCE_READ
				 : amount->what == AMOUNT_WRITE_BYTES ? RESOURCE_WRITE
								      : RESOURCES;
	struct sum *sum = resource < RESOURCES && program->name
				  ? &filling->sums[amount->account * RESOURCES + resource]
				  : NULL;

	if (sum && !sum->column) {
		sum->column = program->used[resource] =
			program_column(&filling->host->own, program, resource);
		sum->column->begins_late = sum->column->ends_early = true;
	}
	return sum;
}

/* Where owners share a name, the workload's program keeps it. */
static void name_programs(struct host *host)
{
	const struct phase_usage *whole = usage_in(host, PHASE_WHOLE);
	struct map taken = {0};

	ARRAY_EACH (account, host->accounts)
		ARRAY_ADD(host->programs, {0});
	for (enum owner owner = 0; owner < OWNERS && whole; owner++) {
		for (size_t i = 0; i < whole->accounts.count; i++) {
			const struct account *account = &host->accounts.at[i];
			const struct usage *usage = whole->accounts.at[i];

			if (account->owner != owner || !usage || !*account->name ||
			    owner == OWNER_LOCKSTEP)
				continue;
			host->programs.at[i] = (struct program){
				map_place(&taken, account->name, i) == i
					? xstrdup(account->name)
					: xasprintf("%s (%s)", account->name, owner_labels[owner]),
				usage->processes,
				.weight = usage->cpu_s / resource_weights[RESOURCE_CPU] +
					  usage->amounts[AMOUNT_READ_BYTES] /
						  resource_weights[RESOURCE_READ] +
					  usage->amounts[AMOUNT_WRITE_BYTES] /
						  resource_weights[RESOURCE_WRITE]};
		}
	}
	map_free(&taken);
}

void tasks_add_programs(struct host *host)
{
	struct filling filling = {host, sum_of_program, .count = host->accounts.count * RESOURCES};
	size_t kept = 0;

	filling.sums = xcalloc(filling.count + 1, sizeof(*filling.sums));
	name_programs(host);
	fill(&filling);
	ARRAY_EACH (program, host->programs) {
		if (program->used[RESOURCE_CPU] || program->used[RESOURCE_READ] ||
		    program->used[RESOURCE_WRITE])
			host->programs.at[kept++] = *program;
		else
			free(program->name);
	}
	host->programs.count = kept;
}
