#include "read/table/shape.h"

/* A tool that lists only what is active may print two records alike by chance. */
#define STEADY_REPEATS 2

/* How many of the record's first values are the usual ones from `start` on. */
static size_t count_alike(const struct shape *shape, size_t start, const struct record *record)
{
	size_t count = 0;

	while (count < record->count && start + count < shape->fields.count &&
	       shape->fields.at[start + count] == (uintptr_t)record->values[count].field)
		count++;
	return count;
}

/* Where a tail would start. After a loss, its head may be gone. */
static size_t find_start(const struct shape *shape, const struct record *record)
{
	size_t start = shape->fields.count - record->count;

	if (shape->is_interrupted && shape->repeats == STEADY_REPEATS && record->count > 0 &&
	    record->count < shape->fields.count &&
	    count_alike(shape, start, record) == record->count)
		return start;
	return shape->stopped_at;
}

enum shape_fit shape_judge(struct shape *shape, const struct record *record)
{
	size_t start = find_start(shape, record), usual = shape->fields.count;
	size_t alike = start ? count_alike(shape, start, record) : 0;

	shape->stopped_at = 0;
	shape->is_interrupted = false;
	/* A tail may itself be cut short, or run into the next record's head. */
	if (alike > 0 && (alike == record->count || start + alike == usual)) {
		shape->stopped_at = (start + record->count) % usual;
		return SHAPE_TAIL;
	}
	alike = count_alike(shape, 0, record);
	if (alike == record->count && alike == usual) {
		shape->repeats += shape->repeats < STEADY_REPEATS;
		return SHAPE_WHOLE;
	}
	/* Two short records in a row mean that the shape has changed. */
	if (alike == record->count && alike > 0 && shape->repeats == STEADY_REPEATS && !start) {
		shape->stopped_at = alike;
		return SHAPE_HEAD;
	}
	shape->repeats = 0;
	shape->fields.count = 0;
	for (size_t i = 0; i < record->count; i++)
		ARRAY_ADD(shape->fields, (uintptr_t)record->values[i].field);
	return SHAPE_WHOLE;
}

void shape_interrupt(struct shape *shape)
{
	shape->stopped_at = 0;
	shape->is_interrupted = true;
}

void shape_free(struct shape *shape)
{
	free(shape->fields.at);
}
