#include "profile/symbols.h"

#include <ctype.h>

static int by_address(const void *a, const void *b)
{
	const struct symbol *one = a, *other = b;

	return (one->begin > other->begin) - (one->begin < other->begin)
		       ?: (one->rank > other->rank) - (one->rank < other->rank);
}

void symbols_sort(struct symbols *symbols)
{
	ARRAY_SORT(*symbols, by_address);
}

size_t symbols_count_before(const struct symbols *symbols, uint64_t address)
{
	return FIRST_WHERE(i, symbols->count, symbols->at[i].begin > address);
}

/* Reads a number and the space after it. */
static bool read_hex(const char **at, uint64_t *number)
{
	char *end;

	if (!isxdigit((unsigned char)**at))
		return false;
	*number = strtoull(*at, &end, 16);
	*at = end + (*end == ' ');
	return *end == ' ';
}

void symbols_read_kallsyms(struct symbols *symbols, const char *text)
{
	size_t sorted = 0;
	uint64_t address;

	/* Without the right to see them, all the addresses are 0. */
	for (const char *at = text; *at; at = strchrnul(at, '\n'), at += *at == '\n') {
		if (!read_hex(&at, &address) || address == 0 || !*at || !strchr("tTwW", *at) ||
		    at[1] != ' ')
			continue;
		/* The kernel's own come first and in order, so as a rule only the modules' are
		 * sorted. */
		if (sorted == symbols->count &&
		    (sorted == 0 || symbols->at[sorted - 1].begin <= address))
			sorted++;
		else
			sorted = symbols_count_before(&(struct symbols){symbols->at, sorted, 0},
						      address);
		ARRAY_ADD(*symbols, {address, address, at + 2, symbols->count});
	}
	if (sorted < symbols->count)
		symbols_sort(&(struct symbols){symbols->at + sorted, symbols->count - sorted, 0});
}

static void drop_replaced(struct symbols *symbols)
{
	size_t kept = 0;

	ARRAY_EACH (symbol, *symbols) {
		while (kept > 0 && symbols->at[kept - 1].end > symbol->begin &&
		       symbols->at[kept - 1].rank < symbol->rank)
			kept--;
		if (kept == 0 || symbols->at[kept - 1].end <= symbol->begin)
			symbols->at[kept++] = *symbol;
	}
	symbols->count = kept;
}

void symbols_read_perf_map(struct symbols *symbols, const char *text)
{
	uint64_t begin, size;

	/* The last line may still lack its end. */
	for (const char *at = text, *end; (end = strchr(at, '\n')); at = end + 1)
		if (read_hex(&at, &begin) && read_hex(&at, &size) && at < end &&
		    begin + size > begin)
			ARRAY_ADD(*symbols, {begin, begin + size, at, (uint64_t)(at - text)});
	symbols_sort(symbols);
	drop_replaced(symbols);
}
