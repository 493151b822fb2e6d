#include "agent.h"

#include "base/log.h"
#include "base/memory.h"
#include "follow.h"
#include "net/serve/subscribers.h"
#include "view/export/pcp/describe.h"

/* PCP 7 changed pmResult, and gave the agents' form of it this name. */
#ifndef pmdaResult
#define pmdaResult pmResult
#endif

/* The agent's own metrics. These are the items of their PMIDs: add at the end. */
enum item {
	ITEM_RECORDS,
	ITEM_TYPE,
	ITEM_COLLECTOR,
	ITEM_BARRIER,
	ITEM_FIELDS,
	ITEM_MISSED,
	ITEM_CLIENTS,
	ITEM_CONNECTED,
	ITEM_LEFT_OUT,
	ITEMS
};

static const struct {
	const char *name;
	int type;
	const char *help;
} items[ITEMS] = {
	{"lockstep.events.records", PM_TYPE_EVENT,
	 "the run's events since this client's last fetch; store a filter to choose among them"},
	{"lockstep.events.type", PM_TYPE_STRING, "in a record: the event's type"},
	{"lockstep.events.collector", PM_TYPE_STRING, "in a record: its collector"},
	{"lockstep.events.barrier", PM_TYPE_64, "in a record: its barrier"},
	{"lockstep.events.fields", PM_TYPE_STRING, "in a record: the whole event, in JSON"},
	{"lockstep.events.missed", PM_TYPE_64, "the events that this client has missed so far"},
	{"lockstep.agent.clients", PM_TYPE_64, "the clients that have a queue of events"},
	{"lockstep.agent.connected", PM_TYPE_64, "1 while the agent follows a run"},
	{"lockstep.agent.left_out", PM_TYPE_64, "columns past the limits on metrics and instances"},
};

/* PCP's callbacks have no context, and a process loads an agent once. */
static struct follow follow = {.lock = PTHREAD_MUTEX_INITIALIZER, .news = PTHREAD_COND_INITIALIZER};
static struct {
	pmdaMetric *metrics;
	size_t count;
	pmdaNameSpace *names;
	int64_t rows; /* when the instances were listed */
} shown = {.rows = -1};

static void show_metrics(pmdaExt *pmda)
{
	const struct metrics *metrics = follow.values.metrics;
	unsigned domain = (unsigned)pmda->e_domain;

	if (shown.names) {
		pmdaTreeRelease(shown.names);
		pmdaExtSetFlags(pmda, PMDA_EXT_NAMES_CHANGE);
	}
	pmdaTreeCreate(&shown.names);
	shown.count = ITEMS + metrics->all.count;
	shown.metrics = xreallocarray(shown.metrics, shown.count, sizeof(*shown.metrics));
	for (unsigned i = 0; i < shown.count; i++) {
		struct metric *metric = i < ITEMS ? NULL : metrics->all.at[i - ITEMS];

		shown.metrics[i].m_user = metric;
		shown.metrics[i].m_desc = metric ? describe_metric(metric, domain)
						 : (pmDesc){.pmid = pmID_build(domain, 0, i),
							    .type = items[i].type,
							    .indom = PM_INDOM_NULL,
							    .sem = PM_SEM_INSTANT};
		pmdaTreeInsert(shown.names, shown.metrics[i].m_desc.pmid,
			       metric ? metric->name : items[i].name);
	}
	pmdaTreeRebuildHash(shown.names, (int)shown.count);
	pmdaRehash(pmda, shown.metrics, (int)shown.count);
}

/* Takes the lock, and brings the library's tables up to date, so that one fetch sees one row. */
static void enter(pmdaExt *pmda)
{
	pthread_mutex_lock(&follow.lock);
	if (shown.count != ITEMS + follow.values.metrics->all.count)
		show_metrics(pmda);
	if (shown.rows == follow.values.rows)
		return;
	shown.rows = follow.values.rows;
	values_free_instances(pmda->e_indoms, pmda->e_nindoms);
	pmda->e_indoms = values_list_instances(&follow.values, (unsigned)pmda->e_domain);
	pmda->e_nindoms = (int)follow.values.metrics->sets.count;
}

static int leave(int result)
{
	pthread_mutex_unlock(&follow.lock);
	return result;
}

static int fetch_one(pmdaMetric *metric, unsigned instance, pmAtomValue *atom)
{
	if (metric->m_user)
		return values_fetch(&follow.values, metric->m_user, instance, atom);
	switch (pmID_item(metric->m_desc.pmid)) {
	case ITEM_RECORDS:
		return clients_fetch(follow.clients, pmdaGetContext(), atom);
	case ITEM_MISSED:
		atom->ll = clients_missed(follow.clients, pmdaGetContext());
		return PMDA_FETCH_STATIC;
	case ITEM_CLIENTS:
		atom->ll = clients_count(follow.clients);
		return PMDA_FETCH_STATIC;
	case ITEM_CONNECTED:
		atom->ll = follow.is_connected;
		return PMDA_FETCH_STATIC;
	case ITEM_LEFT_OUT:
		atom->ll = follow.values.metrics->left_out;
		return PMDA_FETCH_STATIC;
	default:
		return PMDA_FETCH_NOVALUES;
	}
}

static int fetch(int count, pmID *ids, pmdaResult **result, pmdaExt *pmda)
{
	enter(pmda);
	return leave(pmdaFetch(count, ids, result, pmda));
}

static int describe(pmID id, pmDesc *description, pmdaExt *pmda)
{
	enter(pmda);
	return leave(pmdaDesc(id, description, pmda));
}

static int list_instances(pmInDom domain, int id, char *name, pmInResult **result, pmdaExt *pmda)
{
	enter(pmda);
	return leave(pmdaInstance(domain, id, name, result, pmda));
}

static int give_help(int id, int type, char **text, pmdaExt *pmda)
{
	enter(pmda);
	for (size_t i = 0; i < shown.count && type & PM_TEXT_PMID; i++) {
		const struct metric *metric = shown.metrics[i].m_user;

		if (shown.metrics[i].m_desc.pmid == (pmID)id) {
			*text = i < ITEMS ? (char *)items[i].help : metric->help;
			return leave(0);
		}
	}
	return leave(PM_ERR_TEXT);
}

static int find_id(const char *name, pmID *id, pmdaExt *pmda)
{
	enter(pmda);
	return leave(pmdaTreePMID(shown.names, name, id));
}

static int find_names(pmID id, char ***names, pmdaExt *pmda)
{
	enter(pmda);
	return leave(pmdaTreeName(shown.names, id, names));
}

static int find_children(const char *name, int flag, char ***names, int **status, pmdaExt *pmda)
{
	enter(pmda);
	return leave(pmdaTreeChildren(shown.names, name, flag, names, status));
}

static int store_one(const pmValueSet *set, int context)
{
	pmAtomValue text;
	int result;

	if (pmID_cluster(set->pmid) != 0 || pmID_item(set->pmid) != ITEM_RECORDS)
		return PM_ERR_PERMISSION;
	if (set->numval != 1 || set->valfmt == PM_VAL_INSITU ||
	    pmExtractValue(set->valfmt, set->vlist, PM_TYPE_STRING, &text, PM_TYPE_STRING) < 0)
		return PM_ERR_BADSTORE;
	result = clients_set_filter(follow.clients, context, text.cp);
	free(text.cp);
	return result;
}

static int store(pmdaResult *values, pmdaExt *pmda)
{
	int result = 0;

	enter(pmda);
	for (int i = 0; i < values->numpmid && result == 0; i++)
		result = store_one(values->vset[i], pmda->e_context);
	return leave(result);
}

static void end_context(int context)
{
	pthread_mutex_lock(&follow.lock);
	clients_end(follow.clients, context);
	pthread_mutex_unlock(&follow.lock);
}

void agent_start(pmdaInterface *interface, const struct agent_settings *settings)
{
	unsigned domain = (unsigned)interface->domain;
	struct parameters parameters = {
		pmID_build(domain, 0, ITEM_TYPE), pmID_build(domain, 0, ITEM_COLLECTOR),
		pmID_build(domain, 0, ITEM_BARRIER), pmID_build(domain, 0, ITEM_FIELDS)};

	if (interface->status != 0)
		return;
	interface->version.seven.fetch = fetch;
	interface->version.seven.desc = describe;
	interface->version.seven.instance = list_instances;
	interface->version.seven.text = give_help;
	interface->version.seven.pmid = find_id;
	interface->version.seven.name = find_names;
	interface->version.seven.children = find_children;
	interface->version.seven.store = store;
	pmdaSetFetchCallBack(interface, fetch_one);
	pmdaSetEndContextCallBack(interface, end_context);
	pmdaSetFlags(interface, PMDA_EXT_FLAG_HASHED);
	pmdaInit(interface, NULL, 0, NULL, 0);
	/* pmcd starts a shared object again on a reload, and its thread has kept it in memory. */
	if (follow.source) {
		shown.count = 0;
		shown.rows = -1;
		return;
	}
	follow.source = xstrdup(settings->source);
	follow.key = settings->key ? xstrdup(settings->key) : NULL;
	follow.values.metrics = metrics_new();
	follow.clients = clients_new(parameters, (size_t)settings->depth);
	if (interface->status == 0)
		interface->status = follow_start(&follow);
}

void lockstep_init(pmdaInterface *interface)
{
	struct agent_settings settings = {getenv("LOCKSTEP_RUN"), getenv("LOCKSTEP_KEY"),
					  DEPTH_DEFAULT};

	pmdaDSO(interface, PMDA_INTERFACE_7, "lockstep", NULL);
	if (!settings.source || !*settings.source)
		interface->status = log_fail(
			-EINVAL, "set LOCKSTEP_RUN to the run that the agent is to follow");
	agent_start(interface, &settings);
	/* A client such as pminfo asks only once, right after the start. */
	if (interface->status == 0)
		follow_await_row(&follow);
}
