#include "view/report/timeline.h"

#include "base/text.h"
#include "view/json/summary_json.h"
#include "view/report/times.h"

/* Past so many amounts of a program in a state, neighbouring slices are added together. */
#define AMOUNTS_MAX 300000

struct writing {
	struct blocks *blocks;
	const struct host *host;
	/* The slices that are being added together. */
	int64_t begin_ns, end_ns, least_ns;
	double *seconds;      /* by account and state */
	ARRAY(size_t) places; /* of those that are not 0 */
};

static void add_row(struct blocks *blocks, const double *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		blocks_add_number(blocks, numbers[i]);
}

#define ADD_ROW(blocks, ...) \
	add_row(blocks, (double[]){__VA_ARGS__}, COUNT_OF(((double[]){__VA_ARGS__})))

static double in_us(int64_t duration_ns)
{
	return round((double)duration_ns / US);
}

static double time_us(const struct host *host, int64_t monotonic_ns)
{
	return monotonic_ns < 0 ? NAN : round(page_seconds(host, monotonic_ns) * 1e6);
}

static void write_process(void *context, const struct account_process *process)
{
	const struct writing *own = context;
	const struct event_process *told = &process->told;

	if (owner_is_followed(own->host->accounts.at[process->account].owner))
		ADD_ROW(own->blocks, (double)told->pid, (double)told->parent,
			(double)process->account, time_us(own->host, told->begin_ns),
			time_us(own->host, told->end_ns), in_us(told->user_ns + told->system_ns),
			(double)told->read_bytes, (double)told->write_bytes,
			told->status == NO_STATUS ? NAN : (double)told->status,
			(double)process->arguments);
}

static void write_slice(struct writing *own)
{
	ARRAY_EACH (place, own->places) {
		size_t account = *place / THREAD_STATES;

		ADD_ROW(own->blocks, time_us(own->host, own->begin_ns),
			time_us(own->host, own->end_ns), (double)account,
			(double)(*place % THREAD_STATES), round(own->seconds[*place] * 1e6));
		own->seconds[*place] = 0;
	}
	own->places.count = 0;
}

static void take_slice(void *context, const struct account_slice *slice)
{
	struct writing *own = context;

	if (own->places.count == 0)
		own->begin_ns = slice->begin_ns;
	own->end_ns = slice->end_ns;
	ARRAY_EACH (amount, slice->amounts) {
		size_t place = (size_t)amount->account * THREAD_STATES + (size_t)amount->what;

		if (amount->what >= THREAD_STATES || !(amount->amount > 0))
			continue;
		if (own->seconds[place] == 0)
			ARRAY_ADD(own->places, place);
		own->seconds[place] += amount->amount;
	}
	if (own->end_ns - own->begin_ns >= own->least_ns)
		write_slice(own);
}

/* Returns the calls that the steps refer to. */
static json_t *write_steps(const struct writing *own)
{
	json_t *calls = json_array();
	struct map places = {0};

	ARRAY_EACH (step, own->host->accounts.path) {
		size_t call = map_place(&places, step->call, json_array_size(calls));

		if (call == json_array_size(calls))
			json_array_append_new(calls, text_json(step->call));
		ADD_ROW(own->blocks, time_us(own->host, step->begin_ns),
			time_us(own->host, step->end_ns),
			(double)step->own_ns / (double)(step->end_ns - step->begin_ns),
			step->account, step->state, (double)call, step->pid);
	}
	map_free(&places);
	return calls;
}

static json_t *account_json(const struct account *account)
{
	return json_pack("{so ss}", "name", text_json(account->name), "owner",
			 owner_labels[account->owner]);
}

static json_t *arguments_json(char *const *arguments)
{
	return text_json(*arguments);
}

json_t *timeline_write(struct blocks *blocks, const struct host *host)
{
	const struct accounts *accounts = &host->accounts;
	double excess = (double)accounts->amounts.count / AMOUNTS_MAX;
	struct writing own = {blocks, host, .seconds = NULL};
	json_t *json, *states;

	if (!accounts->end_ns)
		return NULL;
	own.seconds = xcalloc(accounts->count + 1, THREAD_STATES * sizeof(double));
	own.least_ns = excess > 1 ? (int64_t)((excess + 0.5) * (double)host->period_ns) : 0;
	states = json_array();
	for (int state = 0; state < THREAD_STATES; state++)
		json_array_append_new(states, json_pack("[ss]", thread_state_labels[state],
							thread_state_words[state]));
	json = json_pack("{sf sf sb so so}", "begin", page_seconds(host, accounts->begin_ns), "end",
			 page_seconds(host, accounts->end_ns), "is_coarse", excess > 1, "states",
			 states, "calls", write_steps(&own));
	json_object_set_new(json, "steps", blocks_end_next(blocks));
	accounts_each_process(accounts, write_process, &own);
	json_object_set_new(json, "processes", blocks_end_next(blocks));
	accounts_each_slice(accounts, take_slice, &own);
	write_slice(&own);
	json_object_set_new(json, "slices", blocks_end_next(blocks));
	blocks_add_json(blocks,
			json_pack("{so so}", "accounts", ARRAY_JSON(*accounts, account_json),
				  "commands", ARRAY_JSON(accounts->arguments, arguments_json)));
	json_object_set_new(json, "names", blocks_end_next(blocks));
	FREE_ALL(own.seconds, own.places.at);
	return json;
}
