/*
 * A run's parts come from its cache, or else from its trace. The parts that are missing are shared
 * between two lanes, each of which reads all the events and parses only its own collectors.
 */
#include "dataset/load.h"

#include <errno.h>

#include "base/number.h"
#include "base/parallel.h"
#include "dataset/cache.h"
#include "dataset/scan.h"
#include "read/source/runs.h"

#define LANES 2
/* Enough to have seen most collectors, and how much each prints. */
#define GLANCE_EVENTS 10000

struct load {
	struct host *host;
	const struct dataset_options *options;
	bool has_cache;
	struct scan lanes[LANES];
	int64_t work[LANES];
	ARRAY(struct cache *) caches; /* of the parts that are being read */
};

static void run_lane(void *lanes, size_t index)
{
	scan_run((struct scan *)lanes + index);
}

static void give_part(struct scan *lane, struct host *host, int part)
{
	lane->host = host;
	lane->reads_rows |= part == PART_ROWS;
	lane->reads_states |= part == PART_STATES;
	if (part >= 0)
		scan_add_collector(lane, host_collector_at(host, part));
}

/* A part comes out the same whatever else is read with it. */
static struct block_store *rebuild(const struct store *store)
{
	struct host *host = host_new(((const struct host *)store->owner)->path);
	struct scan lane = {0};
	struct block_store *blocks;
	struct cache cache;

	if (store->part >= 0)
		host_add_collector(host, store->part,
				   host_collector_at(store->owner, store->part)->name);
	cache_open(&cache, host, store->part);
	cache_begin(&cache);
	give_part(&lane, host, store->part);
	if (source_open(host->path, &lane.source) == 0)
		scan_run(&lane);
	if (lane.is_whole)
		cache_save(&cache);
	blocks = cache.store->blocks;
	cache.store->blocks = NULL;
	cache_close(&cache);
	host_free(host);
	return blocks;
}

/* Returns whether the part came from the cache. */
static bool find_part(struct load *load, int part, int64_t work)
{
	size_t lane = load->has_cache && load->work[1] < load->work[0];
	struct cache *cache = load->has_cache ? xcalloc(1, sizeof(*cache)) : NULL;

	if (cache && cache_open(cache, load->host, part) && cache_load(cache)) {
		cache->store->rebuild = rebuild;
		cache->store->owner = load->host;
		cache->store->part = part;
		cache_close(cache);
		free(cache);
		return true;
	}
	if (cache)
		cache_begin(*ARRAY_ADD(load->caches, cache));
	give_part(&load->lanes[lane], load->host, part);
	load->work[lane] += work;
	return false;
}

static void glance(struct host *host)
{
	struct stream_context context = {0};
	struct source *source;
	struct event event;

	if (source_open_with(host->path, &(struct source_options){.is_reread = true}, &source) < 0)
		return;
	for (int i = 0; i < GLANCE_EVENTS && source_read(source, &event) == SOURCE_EVENT; i++) {
		context_feed(&context, &event);
		scan_note_collector(host, &event);
	}
	host->name = xstrdup(context.host);
	context_free(&context);
	source_close(source);
}

static bool is_wanted(const void *context, const struct host *host, const char *name)
{
	const struct dataset_options *options = context;

	return options->purpose != FOR_NAMES &&
	       (options->purpose != FOR_TABLE ||
		selection_may_have(&options->chosen, host->name, name));
}

static int by_bytes(const void *a, const void *b)
{
	const struct host_collector *one = *(struct host_collector *const *)a,
				    *other = *(struct host_collector *const *)b;

	return (one->bytes < other->bytes) - (one->bytes > other->bytes);
}

static int by_index(const void *a, const void *b)
{
	return (*(struct host_collector *const *)a)->index -
	       (*(struct host_collector *const *)b)->index;
}

static void share_out(struct load *load)
{
	struct host *host = load->host;
	int64_t bytes = 0;
	bool has_rows;

	has_rows = find_part(load, PART_ROWS, 0);
	if (!has_rows && load->has_cache)
		glance(host);
	ARRAY_SORT(host->collectors, by_bytes);
	ARRAY_EACH (collector, host->collectors)
		bytes += (*collector)->bytes;
	/* Following the states takes about half as long as parsing all the output. */
	if (load->options->purpose == FOR_PAGE)
		find_part(load, PART_STATES, bytes / 2);
	ARRAY_EACH (collector, host->collectors)
		if (is_wanted(load->options, host, (*collector)->name))
			find_part(load, (*collector)->index, (*collector)->bytes + 1);
	/* The rows are read by the lane that has less to do, which must be the first. */
	if (!has_rows && load->work[1] > 0 && load->work[1] < load->work[0]) {
		struct scan busier = load->lanes[0];

		load->lanes[0] = load->lanes[1];
		load->lanes[1] = busier;
		load->lanes[0].reads_rows = true;
		load->lanes[1].reads_rows = false;
	}
}

static int read_lanes(struct load *load)
{
	size_t count = 0;
	int error = 0;

	for (; count < LANES && load->lanes[count].host; count++) {
		struct source_options source = load->options->source;
		struct scan *lane = &load->lanes[count];

		source.is_reread |= count > 0;
		source.is_wanted = scan_needs;
		source.context = lane;
		lane->raw = load->options->raw;
		lane->wants_new = is_wanted;
		lane->context = load->options;
		error = error ?: source_open_with(load->host->path, &source, &lane->source);
	}
	parallel_for(count, run_lane, load->lanes);
	return error ?: load->lanes[0].error;
}

int load_run(struct host *host, const struct dataset_options *options)
{
	struct load load = {.host = host, .options = options};
	struct cache probe;
	int error = saved_check_is_run(host->path);

	if (error < 0)
		return error;
	load.has_cache =
		cache_open(&probe, host, PART_ROWS) && !options->raw && !options->source.follow;
	cache_close(&probe);
	share_out(&load);
	error = read_lanes(&load);
	ARRAY_SORT(host->collectors, by_index);
	ARRAY_EACH (cache, load.caches) {
		if (error == 0 && load.lanes[0].is_whole &&
		    (!load.lanes[1].host || load.lanes[1].is_whole))
			cache_save(*cache);
		cache_close(*cache);
		free(*cache);
	}
	free(load.caches.at);
	host->error = error;
	return error == -EILSEQ || error == -EPIPE ? 0 : error;
}

void run_list_servers(const char *path, struct strings *names)
{
	struct dataset_options options = {.source.is_reread = true, .purpose = FOR_NAMES};
	struct host *host = host_new(path);

	if (path_is_run(path) && load_run(host, &options) == 0) {
		accounts_settle(&host->accounts);
		accounts_list_servers(&host->accounts, names);
	}
	host_free(host);
}
