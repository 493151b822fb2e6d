/* Any text as an expression: parsed, checked as a filter, and evaluated. */
#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "event/filter.h"

static const char *list(void *context, size_t index, struct value *value)
{
	static const char *const names[] = {"a", "a.b", "a.c", "b", "c", "d_ns", "e"};
	const struct value values[] = {
		value_integer(INT64_MIN), value_integer(INT64_MAX), value_real(-1e308),  {0},
		value_text("t[e]xt*"),    value_integer(-1),        value_boolean(true),
	};

	(void)context;
	if (index >= COUNT_OF(names))
		return NULL;
	*value = values[index];
	return names[index];
}

static struct value get(void *context, const char *wanted)
{
	struct value value;
	const char *name;

	for (size_t i = 0; (name = list(context, i, &value)); i++)
		if (strcmp(name, wanted) == 0)
			return value;
	return (struct value){0};
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xstrndup(size ? (const char *)data : "", size);
	struct event mark = {
		.type = EVENT_MARK, .text = "m", .data = "{\"a\":{\"b\":1}}", .size = 13};
	AUTO_BUFFER struct buffer why = {0};
	struct event_view *view;
	struct expr *expr;

	if (expr_parse(text, &expr, &why) < 0) {
		if (size <= EXPR_LENGTH_MAX && !strstr(why.data, "<HERE>"))
			abort();
		return 0;
	}
	expr_evaluate(expr, &(struct expr_scope){get, list, NULL});
	view = event_view_new();
	event_view_show(view, &mark);
	event_filter_matches(expr, view);
	event_view_free(view);
	if (expr_use(expr, 0))
		event_filter_check(expr, expr_use(expr, 0), &why);
	expr_free(expr);
	return 0;
}
