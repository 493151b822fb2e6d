#include "dataset/edges.h"

#include "base/number.h"
#include "dataset/phases.h"
#include "parse/parser.h"

#define EDGES_MAX 500000
/* A sample's instant is rebuilt from two clocks, whose difference wobbles by less than this. */
#define CLOCK_SLACK_NS (20 * US)

/* Edges have a parser of their own, so that the rows come out the same without them. */
struct edge_parse {
	struct declared declared;
	struct fields fields; /* each one's owner is its values, by edge */
	struct warnings warnings;
	struct parser_setup setup;
	struct parser *parser;
	struct store *store;
	size_t index;
};

ssize_t edges_count(struct edge_list *edges, const struct event *event)
{
	int64_t at_ns = sane_time_ns(event->edge.at_ns);
	int64_t last_ns = edges->count > 0 ? edges->at[edges->count - 1].at_ns : -1;

	if (at_ns < last_ns ||
	    (at_ns > last_ns && edges->count >= EDGES_MAX && event->edge.cause == CAUSE_MARK))
		return -1;
	if (at_ns > last_ns)
		ARRAY_ADD(*edges, {at_ns, event->edge.cause});
	return (ssize_t)edges->count - 1;
}

static void take_record(void *context, const struct record *record)
{
	const struct edge_parse *parse = context;

	for (size_t i = 0; i < record->count; i++) {
		struct field *field = record->values[i].field;

		if (field->kind == KIND_GAUGE)
			continue;
		if (!field->owner) {
			field->owner = xcalloc(1, sizeof(struct values));
			((struct values *)field->owner)->store = parse->store;
		}
		values_put(field->owner, parse->index, record->values[i].value);
	}
}

static struct edge_parse *begin_parse(struct host_collector *collector)
{
	struct edge_parse *parse = xcalloc(1, sizeof(*parse));

	declared_read(&parse->declared, collector->declaration, strlen(collector->declaration),
		      true, false, &parse->warnings.notes);
	parse->store = &collector->store;
	parse->setup = (struct parser_setup){
		.format = preset_format(parse->declared.preset),
		.argv = &parse->declared.argv,
		.locale = parse->declared.locale,
		.fields = &parse->fields,
		.warnings = &parse->warnings,
		.record = take_record,
		.context = parse,
	};
	parse->parser = parser_new(&parse->setup);
	return parse;
}

void edges_fill(struct collector_fill *fill, size_t index, const struct event *event)
{
	struct values *fields = fill->collector->edge_fields;
	int64_t at_ns = sane_ns(event->edge.at_ns);

	if (!fill->collector->declaration)
		return;
	fill->edges = fill->edges ?: begin_parse(fill->collector);
	fill->edges->index = index;
	parser_feed(fill->edges->parser, event->data, event->size);
	parser_end_sample(fill->edges->parser);
	values_put(&fields[EDGE_LAG_NS], index, (double)(sane_ns(event->edge.instant_ns) - at_ns));
	values_put(&fields[EDGE_WINDOW_S], index, seconds_of(event->edge.window_ns));
	values_put(&fields[EDGE_AFTER_NS], index, (double)(sane_ns(event->edge.after_ns) - at_ns));
}

void edges_finish(struct collector_fill *fill)
{
	struct edge_parse *parse = fill->edges;

	if (!parse)
		return;
	parser_free(parse->parser);
	ARRAY_EACH (column, fill->collector->columns) {
		struct field *field =
			(*column)->role == COLUMN_TOOL && (*column)->kind != KIND_GAUGE
				? fields_get(&parse->fields, (*column)->instance, (*column)->name)
				: NULL;

		if (field && field->kind == (*column)->kind) {
			(*column)->edges = field->owner;
			field->owner = NULL;
		}
	}
	ARRAY_EACH (field, parse->fields) {
		if ((*field)->owner)
			values_free((*field)->owner);
		free((*field)->owner);
	}
	fields_free(&parse->fields);
	strings_free(&parse->warnings.notes);
	declared_free(&parse->declared);
	free(parse);
}

/* The workload's own start and end are known better than when lockstep saw them. */
static int64_t *place_edges(const struct host *host)
{
	int64_t *times_ns = xcalloc(host->edges.count + 1, sizeof(*times_ns)), next_ns = NEVER;

	for (size_t i = host->edges.count; i-- > 0;) {
		const struct stored_edge *edge = &host->edges.at[i];
		int64_t at_ns = !host_has_workload(host)     ? edge->at_ns
				: edge->cause == CAUSE_START ? host->workload.begin_ns
				: edge->cause == CAUSE_END   ? host->workload.end_ns
							     : edge->at_ns;

		times_ns[i] = next_ns =
			min64(sane_ns(at_ns) - sane_ns(host->origin_ns), next_ns - 1);
	}
	return times_ns;
}

void edges_cut_rows(struct host *host)
{
	AUTO_FREE int64_t *times_ns = place_edges(host);

	for (size_t i = 0; i < host->edges.count && !host->has_no_rows;) {
		size_t row = row_after(host, times_ns[i]);
		struct stretch left =
			row < host->rows ? row_stretch(host, row) : (struct stretch){0};

		if (times_ns[i] <= left.begin_ns || times_ns[i] >= left.end_ns) {
			i++;
			continue;
		}
		for (; i < host->edges.count && times_ns[i] < left.end_ns;
		     left.begin_ns = times_ns[i++])
			ARRAY_ADD(host->parts, {{left.begin_ns, times_ns[i]}, row, (ssize_t)i});
		ARRAY_ADD(host->parts, {left, row, -1});
	}
}

size_t part_after(const struct host *host, int64_t elapsed_ns)
{
	return FIRST_WHERE(i, host->parts.count, host->parts.at[i].stretch.end_ns > elapsed_ns);
}

/* How far a row had come. */
struct progress {
	double amount, seconds;
};

/* A row's sample. */
struct closing {
	struct progress all;
	double total;
	double instant_ns,
		previous_ns; /* in elapsed time: its own, and that of the sample before */
};

static double value_at(const struct values *values, size_t index)
{
	double value;

	values_read(values, (ssize_t)index, 1, &value);
	return value;
}

static struct closing closing_of(const struct series *series, size_t row)
{
	const struct column *column = series->column;
	const struct values *fields = column->collector->fields;
	struct piece piece = series_piece(series, row);
	double instant_ns =
		(double)series->host->elapsed_ns[row] + value_at(&fields[SAMPLE_LAG_NS], row);

	return (struct closing){
		{piece.value * (series->kind == KIND_COUNT ? 1 : piece.window_s), piece.window_s},
		column->kind == KIND_TOTAL ? value_at(&column->values, row) * column->factor : NAN,
		instant_ns,
		instant_ns - value_at(&fields[SAMPLE_WINDOW_S], row) * SECOND};
}

/* Right beside a barrier, an edge may have been read on the other side of it. */
static struct progress progress_at(const struct series *series, const struct closing *row,
				   size_t edge, double value, double *const fields[EDGE_FIELDS])
{
	const struct host *host = series->host;
	double at_ns = (double)host->edges.at[edge].at_ns - (double)host->origin_ns;
	double after_ns = at_ns + fields[EDGE_AFTER_NS][edge] + CLOCK_SLACK_NS;
	double window_s = fields[EDGE_WINDOW_S][edge];

	if (after_ns >= row->instant_ns)
		return row->all;
	if (after_ns < row->previous_ns)
		return (struct progress){0, 0};
	if (series->column->kind == KIND_TOTAL)
		return (struct progress){
			row->all.amount - (row->total - value),
			row->all.seconds -
				fmax(row->instant_ns - at_ns - fields[EDGE_LAG_NS][edge], 0) /
					SECOND};
	return (struct progress){value * (series->kind == KIND_COUNT ? 1 : window_s), window_s};
}

static void subtract_readings(struct series *series, const double *readings)
{
	const struct column *column = series->column;
	const struct host *host = series->host;
	double *fields[EDGE_FIELDS];
	struct progress before = {0, 0};
	struct closing row = {0};

	for (int i = 0; i < EDGE_FIELDS; i++)
		fields[i] = values_copy(&column->collector->edge_fields[i], host->edges.count);
	ARRAY_EACH (part, host->parts) {
		struct piece *piece = &series->parts[part - host->parts.at];
		struct progress now;

		if (part->row < series->first || part->row >= series->end)
			continue;
		if (part == host->parts.at || part[-1].row != part->row) {
			row = closing_of(series, part->row);
			before = (struct progress){0, 0};
		}
		now = part->edge < 0 ? row.all
				     : progress_at(series, &row, (size_t)part->edge,
						   readings[part->edge] * column->factor, fields);
		/* An amount is never lost for want of a time to divide it by. */
		piece->window_s = fmax(now.seconds - before.seconds, 1e-9);
		/* A total that fell began again in between. Anything else falls only by rounding.
		 */
		if (now.amount - before.amount >= -1e-6 * fabs(row.all.amount) ||
		    column->kind != KIND_TOTAL)
			piece->value =
				(now.amount - before.amount < 0 ? 0 : now.amount - before.amount) /
				piece->window_s;
		before = now;
	}
	for (int i = 0; i < EDGE_FIELDS; i++)
		free(fields[i]);
}

void series_read_parts(struct series *series)
{
	const struct column *column = series->column;
	const struct host *host = series->host;
	bool is_computed = column->role != COLUMN_TOOL;
	AUTO_FREE double *values = NULL;

	if (!column->edges || host->parts.count == 0)
		return;
	values = values_copy(column->edges, is_computed ? host->parts.count : host->edges.count);
	series->parts = xcalloc(host->parts.count, sizeof(*series->parts));
	for (size_t i = 0; i < host->parts.count; i++) {
		struct stretch stretch = host->parts.at[i].stretch;

		series->parts[i] = (struct piece){is_computed ? values[i] : NAN, stretch.begin_ns,
						  stretch.end_ns,
						  seconds_of(stretch.end_ns - stretch.begin_ns)};
	}
	if (!is_computed)
		subtract_readings(series, values);
}
