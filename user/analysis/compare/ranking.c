#include "analysis/compare/ranking.h"

#include "analysis/statistics/outliers.h"

struct entry {
	size_t index; /* among the cases */
	double median;
	double cost; /* the median, turned so that less is better */
	int score;   /* the cases that it beats, less those that beat it */
	size_t rank;
};

static struct entry enter(const struct counted_cases *cases, size_t goal, const bool *wins,
			  size_t index)
{
	const struct counted_case *counted = &cases->at[index];
	double median =
		median_of(&(struct numbers){counted->goals[goal], counted->trials.count, 0});
	struct entry entry = {index, median,
			      .cost = cases->goals[goal].more_is_better ? -median : median};

	for (size_t other = 0; other < cases->count; other++)
		entry.score +=
			wins[index * cases->count + other] - wins[other * cases->count + index];
	return entry;
}

static int by_merit(const void *a, const void *b)
{
	const struct entry *one = a, *other = b;

	return (bool)isnan(one->cost) - (bool)isnan(other->cost)
		       ?: other->score - one->score
		       ?: (one->cost > other->cost) - (one->cost < other->cost)
		       ?: (one->index > other->index) - (one->index < other->index);
}

static int by_rank(const void *a, const void *b)
{
	const struct entry *one = a, *other = b;

	if (one->rank != other->rank || one->rank == 0 || one->cost == other->cost)
		return by_merit(a, b);
	return one->cost < other->cost ? -1 : 1;
}

/* A rank begins only where every case before is better than every case from there on. */
static bool begins_rank(const struct entry *entries, size_t count, const bool *wins, size_t place)
{
	for (size_t before = 0; before < place; before++)
		for (size_t after = place; after < count && !isnan(entries[after].median); after++)
			if (!wins[entries[before].index * count + entries[after].index])
				return false;
	return true;
}

/* Leaves them in order of rank, and within a rank, of their medians. */
static void give_ranks(struct entry *entries, size_t count, const bool *wins)
{
	qsort(entries, count, sizeof(*entries), by_merit);
	for (size_t i = 0; i < count && !isnan(entries[i].median); i++)
		entries[i].rank =
			begins_rank(entries, count, wins, i) ? i + 1 : entries[i - 1].rank;
	qsort(entries, count, sizeof(*entries), by_rank);
}

struct ranking ranking_make(struct dataset *dataset, const struct counted_cases *cases,
			    const char *const *labels, size_t goal, const bool *wins)
{
	AUTO_FREE struct entry *entries = xcalloc(cases->count, sizeof(*entries));
	struct ranking ranking = {.goal = &cases->goals[goal],
				  .is_corrected = cases->correction.is_applied &&
						  figure_is_wall_time(&cases->goals[goal])};
	size_t count = cases->count;

	for (size_t i = 0; i < count; i++)
		entries[i] = enter(cases, goal, wins, i);
	give_ranks(entries, count, wins);
	for (size_t i = 0; i < count; i++) {
		size_t index = entries[i].index;
		struct texts beaten = {0};

		for (size_t j = 0; j < count; j++)
			if (wins[index * count + entries[j].index])
				ARRAY_ADD(beaten, labels[entries[j].index]);
		dataset_keep(dataset, beaten.at);
		ARRAY_ADD(ranking, {&cases->at[index], labels[index], entries[i].median,
				    entries[i].rank, beaten});
	}
	dataset_keep(dataset, ranking.at);
	return ranking;
}

const struct ranked_case *ranking_find(const struct ranking *ranking,
				       const struct counted_case *counted)
{
	const struct ranked_case *ranked = ranking->at;

	while (ranked->counted != counted)
		ranked++;
	return ranked;
}
