#include "analysis/findings/traced.h"

#include "base/text.h"

#define PATH_PREFIX "path."
/* Beside the states, the path has these parts. */
#define DISTURBED THREAD_STATES
#define IDLE (THREAD_STATES + 1)
#define EVIDENCE_PERCENT_LEAST 2
#define EVIDENCE_THREADS_LEAST 0.05

struct name {
	bool is_path;
	enum owner owner;
	int what; /* -1 if it is no such name */
};

static struct name parse(const char *text)
{
	if (strcmp(text, PATH_PREFIX "idle") == 0)
		return (struct name){true, .what = IDLE};
	for (int what = 0; what <= THREAD_STATES; what++) {
		if (text_starts_with(text, PATH_PREFIX) &&
		    strcmp(text + strlen(PATH_PREFIX), thread_state_labels[what] ?: "disturbed") ==
			    0)
			return (struct name){true, .what = what};
		for (enum owner owner = 0; owner < OWNERS && text_starts_with(text, TASKS_PREFIX);
		     owner++) {
			AUTO_FREE char *whole = xasprintf(TASKS_PREFIX "%s.%s", owner_labels[owner],
							  thread_amount_label(what));

			if (strcmp(text, whole) == 0 &&
			    (what <= THREAD_CPU || owner_is_followed(owner)))
				return (struct name){false, owner, what};
		}
	}
	return (struct name){.what = -1};
}

struct traced traced_in(struct dataset *dataset, const struct host *host, int phase)
{
	return (struct traced){dataset, host, usage_in(host, phase), path_in(dataset, host, phase)};
}

bool traced_is_name(const char *name)
{
	return parse(name).what >= 0;
}

double traced_value(const struct traced *traced, const char *name)
{
	struct name own = parse(name);

	if (own.what < 0 || !traced->usage)
		return NAN;
	if (own.what == IDLE)
		return 100 * fmax(traced->path.states_s[THREAD_SLEEP] - traced->path.worked_s, 0) /
		       traced->path.seconds;
	if (own.is_path)
		return 100 *
		       (own.what == DISTURBED ? path_lost_s(&traced->path)
					      : traced->path.states_s[own.what]) /
		       traced->path.seconds;
	return traced->usage->owners[own.owner].amounts[own.what] / traced->usage->seconds;
}

static const char *who_on_path(const struct traced *traced, int what)
{
	if (what == DISTURBED)
		return path_name_disturbers(traced->dataset, &traced->path);
	ARRAY_EACH (share, traced->path.shares)
		if ((int)share->state == (what == IDLE ? THREAD_SLEEP : what) && *share->program)
			return *share->by ? KEPT_TEXT(traced->dataset, "%s, for %s", share->program,
						      share->by)
					  : share->program;
	return NULL;
}

void traced_add_evidence(const struct traced *traced, struct finding *finding, const char *name)
{
	struct name own = parse(name);
	double value = traced_value(traced, name);
	const char *words = own.what < THREAD_STATES ? thread_state_words[own.what]
			    : own.what == IDLE       ? "sleeping, with no thread at work"
			    : own.is_path            ? "lost to others"
						     : "contending for a lock";
	AUTO_FREE char *label =
		own.is_path
			? xasprintf("wall time %s%s", own.what == DISTURBED ? "" : "spent ", words)
			: xasprintf("%s threads %s", owner_labels[own.owner], words);

	if (value >= (own.is_path ? EVIDENCE_PERCENT_LEAST : EVIDENCE_THREADS_LEAST))
		finding_add_evidence(
			traced->dataset, finding,
			(struct evidence){name, label, value, own.is_path ? "%" : "",
					  .instance = own.is_path ? who_on_path(traced, own.what)
								  : NULL});
}

static double amount_of(const struct usage *usage, enum resource resource)
{
	return resource == RESOURCE_CPU ? usage->cpu_s
	       : resource == RESOURCE_MEMORY
		       ? usage->peak_bytes
		       : usage->amounts[resource == RESOURCE_READ ? AMOUNT_READ_BYTES
								  : AMOUNT_WRITE_BYTES];
}

void traced_add_culprit(const struct traced *traced, struct finding *finding, enum culprit culprit)
{
	struct culprit_search search = culprit_search_start(culprit);

	for (size_t i = 0; i < traced->usage->accounts.count; i++) {
		const struct account *account = &traced->host->accounts.at[i];

		for (enum resource resource = search.first;
		     resource <= search.last && traced->usage->accounts.at[i] &&
		     owner_is_followed(account->owner);
		     resource++)
			culprit_search_add(&search, account->name, resource,
					   amount_of(traced->usage->accounts.at[i], resource));
	}
	culprit_search_finish(&search, traced->dataset, finding, traced->usage->seconds);
}
