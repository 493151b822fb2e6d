#include "dataset/store/accounts.h"

#include <math.h>

#include "base/number.h"
#include "event/context.h"

/* Both are several times what a recorder writes. */
#define ACCOUNTS_MAX 16384
#define STEPS_MAX 500000
#define PROCESS_MEMBERS (sizeof(struct account_process) / sizeof(int64_t))
#define READ_COUNT (1024 * PROCESS_MEMBERS)

/* A key is an account times AMOUNTS, plus what the amount is of. These two end a slice. */
enum {
	KEY_BEGIN = -1,
	KEY_END = -2
};

void accounts_start(struct accounts *accounts, struct store *store)
{
	accounts->keys.store = accounts->amounts.store = accounts->processes.store = store;
}

static uint32_t account_named(struct accounts *accounts, enum owner owner, const char *name)
{
	char key[TASK_NAME_BYTES + 1] = {(char)('0' + owner)};
	size_t place;

	memcpy(key + 1, name, strnlen(name, TASK_NAME_BYTES - 1));
	if (accounts->count >= ACCOUNTS_MAX && map_get(&accounts->places, key) < 0)
		key[1] = '\0';
	place = map_place(&accounts->places, key, accounts->count);
	if (place == accounts->count)
		memcpy(ARRAY_ADD(*accounts, {.owner = owner})->name, key + 1, strlen(key + 1));
	return (uint32_t)place;
}

static void add_amount(struct accounts *accounts, int64_t key, int64_t amount)
{
	values_add(&accounts->keys, (double)key);
	values_add(&accounts->amounts, (double)amount);
}

static void add_slice(struct accounts *accounts, const struct event *event)
{
	int64_t begin_ns = max64(sane_time_ns(event->threads.begin_ns), max64(accounts->end_ns, 1));
	struct threads_line line;

	if (sane_time_ns(event->threads.end_ns) <= begin_ns)
		return;
	accounts->begin_ns = accounts->begin_ns ?: begin_ns;
	accounts->end_ns = sane_time_ns(event->threads.end_ns);
	accounts->lost = max64(accounts->lost, event->threads.lost);
	accounts->cost_ns = event->threads.cost_ns;
	for (size_t at = 0; threads_line_read(event, &at, &line);) {
		int64_t account = account_named(accounts, line.owner, line.name);

		for (int what = 0; what < AMOUNTS; what++)
			if (line.amounts[what] > 0)
				add_amount(accounts, account * AMOUNTS + what, line.amounts[what]);
	}
	add_amount(accounts, KEY_BEGIN, begin_ns - accounts->begin_ns);
	add_amount(accounts, KEY_END, accounts->end_ns - accounts->begin_ns);
}

static void add_process(struct accounts *accounts, const struct event *event)
{
	union {
		struct account_process process;
		int64_t members[PROCESS_MEMBERS];
	} own = {{event->process,
		  account_named(accounts, (enum owner)clamp64(event->process.owner, 0, OWNER_OTHER),
				event->text ?: ""),
		  event->size > 0 ? (int64_t)accounts->arguments.count : -1}};

	accounts->at[own.process.account].has_processes = true;
	if (event->size > 0)
		ARRAY_ADD(accounts->arguments, xstrndup(event->data, event->size));
	for (size_t i = 0; i < PROCESS_MEMBERS; i++)
		values_add(&accounts->processes, (double)clamp64(own.members[i], -1, NEVER / 4));
}

static void add_steps(struct accounts *accounts, const struct event *event)
{
	struct path_steps *steps = event->path.span ? &accounts->branches : &accounts->path;
	struct path_line line;

	for (size_t at = 0; steps->count < STEPS_MAX && path_line_read(event, &at, &line);) {
		uint32_t account = account_named(accounts, line.owner, line.name);
		uint32_t by =
			*line.by ? account_named(accounts, line.by_owner, line.by) : NO_ACCOUNT;
		struct path_step *step = ARRAY_ADD(*steps, {line.begin_ns, line.end_ns, line.own_ns,
							    account, by, event->path.span, line.pid,
							    line.tid, .state = line.state});

		memcpy(step->call, line.call, strnlen(line.call, sizeof(step->call) - 1));
	}
}

void accounts_feed(struct accounts *accounts, const struct event *event)
{
	accounts->has_stacks |= event->type == EVENT_STACKS;
	if (event->type == EVENT_THREADS)
		add_slice(accounts, event);
	else if (event->type == EVENT_PROCESS)
		add_process(accounts, event);
	else if (event->type == EVENT_PATH)
		add_steps(accounts, event);
}

/* A server is known as one only from its first reply on, but a process's event has its last owner.
 */
static void find_servers(struct accounts *accounts, struct map *servers)
{
	ARRAY_EACH (account, *accounts)
		if (account->owner == OWNER_SERVER && *account->name)
			map_set(servers, account->name, (size_t)(account - accounts->at));
	ARRAY_EACH (account, *accounts) {
		ssize_t server = account->owner == OWNER_OTHER && !account->has_processes
					 ? map_get(servers, account->name)
					 : -1;

		account->counts_as = (uint32_t)(server >= 0 ? server : account - accounts->at);
	}
}

static uint32_t counted_as(const struct accounts *accounts, double account)
{
	return account >= 0 && account < (double)accounts->count
		       ? accounts->at[(size_t)account].counts_as
		       : NO_ACCOUNT;
}

/* An outsider is on the path for its reply, so it is the server, and not a namesake of that. */
static uint32_t account_on_path(const struct accounts *accounts, const struct map *servers,
				uint32_t account)
{
	ssize_t server = account != NO_ACCOUNT && accounts->at[account].owner == OWNER_OTHER
				 ? map_get(servers, accounts->at[account].name)
				 : -1;

	return server >= 0 ? (uint32_t)server : account;
}

static void settle_steps(const struct accounts *accounts, const struct map *servers,
			 struct path_steps *steps)
{
	size_t kept = 0;

	ARRAY_EACH (step, *steps) {
		step->account =
			account_on_path(accounts, servers, counted_as(accounts, step->account));
		step->by = counted_as(accounts, step->by);
		step->begin_ns = sane_time_ns(step->begin_ns);
		step->end_ns = sane_time_ns(step->end_ns);
		if (step->account != NO_ACCOUNT && step->end_ns > step->begin_ns)
			steps->at[kept++] = *step;
	}
	steps->count = kept;
}

static int by_span(const void *a, const void *b)
{
	const struct path_step *one = a, *other = b;

	return (one->span > other->span) - (one->span < other->span);
}

void accounts_settle(struct accounts *accounts)
{
	struct map servers = {0};

	accounts->begin_ns = sane_time_ns(accounts->begin_ns);
	accounts->end_ns = max64(sane_time_ns(accounts->end_ns), accounts->begin_ns);
	find_servers(accounts, &servers);
	settle_steps(accounts, &servers, &accounts->path);
	settle_steps(accounts, &servers, &accounts->branches);
	map_free(&servers);
	ARRAY_SORT(accounts->branches, by_span);
}

void accounts_list_servers(const struct accounts *accounts, struct strings *names)
{
	struct map strangers = {0};

	ARRAY_EACH (account, *accounts)
		if (accounts->at[account->counts_as].owner == OWNER_OTHER)
			map_set(&strangers, account->name, 0);
	ARRAY_EACH (account, *accounts)
		if (account->owner == OWNER_SERVER && *account->name &&
		    map_get(&strangers, account->name) < 0)
			strings_add(names, account->name);
	map_free(&strangers);
}

struct path_steps accounts_branch(const struct accounts *accounts, int64_t span)
{
	const struct path_steps *all = &accounts->branches;
	struct path_steps own = {all->count == 0
					 ? NULL
					 : bsearch(&(struct path_step){.span = span}, all->at,
						   all->count, sizeof(*all->at), by_span),
				 0, 0};

	while (own.at && own.at > all->at && own.at[-1].span == span)
		own.at--;
	while (own.at && own.at + own.count < all->at + all->count &&
	       own.at[own.count].span == span)
		own.count++;
	return own;
}

static int64_t integer_of(double value)
{
	return fabs(value) <= (double)NEVER / 4 ? (int64_t)value : -1;
}

void accounts_each_slice(const struct accounts *accounts,
			 void (*take)(void *context, const struct account_slice *slice),
			 void *context)
{
	AUTO_FREE double *keys = xcalloc(READ_COUNT, sizeof(*keys)),
			 *amounts = xcalloc(READ_COUNT, sizeof(*amounts));
	struct account_slice slice = {0};

	for (size_t at = 0; at < accounts->keys.count; at++) {
		size_t i = at % READ_COUNT;

		if (i == 0) {
			values_read(&accounts->keys, (ssize_t)at, READ_COUNT, keys);
			values_read(&accounts->amounts, (ssize_t)at, READ_COUNT, amounts);
		}
		if (keys[i] == KEY_BEGIN) {
			slice.begin_ns = accounts->begin_ns + integer_of(amounts[i]);
		} else if (keys[i] == KEY_END) {
			slice.end_ns = accounts->begin_ns + integer_of(amounts[i]);
			if (slice.end_ns > slice.begin_ns)
				take(context, &slice);
			slice.amounts.count = 0;
		} else if (counted_as(accounts, keys[i] / AMOUNTS) != NO_ACCOUNT) {
			int what = (int)((int64_t)keys[i] % AMOUNTS);

			ARRAY_ADD(slice.amounts,
				  {counted_as(accounts, keys[i] / AMOUNTS), what,
				   amount_is_bytes(what) ? amounts[i] : amounts[i] / SECOND});
		}
	}
	free(slice.amounts.at);
}

void accounts_each_process(const struct accounts *accounts,
			   void (*take)(void *context, const struct account_process *process),
			   void *context)
{
	AUTO_FREE double *values = xcalloc(READ_COUNT, sizeof(*values));
	union {
		struct account_process process;
		int64_t members[PROCESS_MEMBERS];
	} own;

	for (size_t at = 0; at + PROCESS_MEMBERS <= accounts->processes.count;
	     at += PROCESS_MEMBERS) {
		if (at % READ_COUNT == 0)
			values_read(&accounts->processes, (ssize_t)at, READ_COUNT, values);
		for (size_t i = 0; i < PROCESS_MEMBERS; i++)
			own.members[i] = integer_of(values[at % READ_COUNT + i]);
		own.process.account = counted_as(accounts, (double)own.process.account);
		if (own.process.arguments >= (int64_t)accounts->arguments.count)
			own.process.arguments = -1;
		if (own.process.account != NO_ACCOUNT)
			take(context, &own.process);
	}
}

void accounts_free(struct accounts *accounts)
{
	ARRAY_EACH (arguments, accounts->arguments)
		free(*arguments);
	values_free(&accounts->keys);
	values_free(&accounts->amounts);
	values_free(&accounts->processes);
	map_free(&accounts->places);
	FREE_ALL(accounts->at, accounts->path.at, accounts->branches.at, accounts->arguments.at);
}
