#include "read/state/model.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "read/state/path.h"

struct model {
	struct rules *rules;
	struct attributes *attributes;
	struct step_queue *queue;
	struct event_view *view;
	model_observer *observe;
	void *context;
	struct moment now;
	struct buffer path;
	struct buffer stack;
	struct buffer item;
};

static bool is_number(struct value value)
{
	return value.kind != VALUE_MISSING && value.kind != VALUE_TEXT;
}

static double real_of(struct value value)
{
	return value.kind == VALUE_MISSING ? 0 : value_number(value);
}

static int add(struct model *model, struct value more)
{
	struct value sum = attributes_get(model->attributes, model->path.data);
	int64_t whole;

	if (sum.kind == VALUE_TEXT || !is_number(more))
		return -EDOM;
	if (sum.kind != VALUE_REAL && more.kind != VALUE_REAL &&
	    !__builtin_add_overflow(sum.integer, more.integer, &whole))
		sum = value_integer(whole);
	else
		sum = value_real(real_of(sum) + real_of(more));
	return sum.kind == VALUE_MISSING
		       ? -EOVERFLOW
		       : attributes_set(model->attributes, model->path.data, sum, model->now);
}

/* Takes out the last item, or the last that is `item`. The stack has a slash before each. */
static void pop(struct buffer *stack, const struct buffer *item)
{
	for (size_t end = stack->size, start; end > 0; end = start) {
		start = (size_t)((char *)memrchr(stack->data, '/', end) - stack->data);
		if (item && (end - start - 1 != item->size ||
			     memcmp(stack->data + start + 1, buffer_text(item), item->size) != 0))
			continue;
		memmove(stack->data + start, stack->data + end, stack->size - end);
		buffer_resize(stack, stack->size - (end - start));
		return;
	}
}

/* A stack is text: its items as the names of a path, outermost first. */
static int restack(struct model *model, const struct action *action, struct value value)
{
	struct value old = attributes_get(model->attributes, model->path.data), next = {0};
	struct buffer *stack = &model->stack;

	if (is_number(old))
		return -ENOTDIR;
	buffer_resize(stack, 0);
	buffer_resize(&model->item, 0);
	path_add_name(&model->item, value);
	if (old.kind == VALUE_TEXT) {
		buffer_add_text(stack, "/");
		buffer_add(stack, old.text, old.size);
	}
	if (action->verb == VERB_PUSH)
		buffer_printf(stack, "/%s", buffer_text(&model->item));
	else
		pop(stack, action->value ? &model->item : NULL);
	if (stack->size > 0)
		next = (struct value){VALUE_TEXT, .text = stack->data + 1,
				      .size = (uint32_t)stack->size - 1};
	return attributes_set(model->attributes, model->path.data, next, model->now);
}

static int carry_out(struct model *model, const struct action *action, const struct facts *facts)
{
	struct value value = {0};

	if (!pattern_fill(action->path, facts, &model->path))
		return 0;
	if (action->value)
		value = formula_value(action->value, facts);
	if (action->verb == VERB_SET)
		return attributes_set(model->attributes, model->path.data, value, model->now);
	if (action->verb == VERB_REMOVE)
		return attributes_remove(model->attributes, model->path.data, model->now);
	if (action->value && value.kind == VALUE_MISSING)
		return 0;
	return action->verb == VERB_ADD ? add(model, value) : restack(model, action, value);
}

static void take_step(void *context, const struct step *step)
{
	struct model *model = context;
	struct facts facts = {step, model->view, model->attributes};

	model->now = moment_of(step->event);
	event_view_show(model->view, step->event);
	for (struct rule *rule = model->rules->first; rule; rule = rule->next) {
		bool holds;

		if (!(rule->types & STEP_BIT(step->type)))
			continue;
		holds = !rule->condition || value_is_true(formula_value(rule->condition, &facts));
		for (struct action *action = rule->actions[holds]; action; action = action->next) {
			int error = carry_out(model, action, &facts);

			if (error < 0 && action->failures++ == 0)
				action->error = error;
		}
	}
	if (model->observe)
		model->observe(model->context, &facts);
}

struct model *model_new(struct rules *rules, struct attributes *attributes, model_observer *observe,
			void *context)
{
	struct model *model = xcalloc(1, sizeof(*model));
	bool has_rows = false;

	*model = (struct model){
		.rules = rules, .attributes = attributes, .observe = observe, .context = context};
	model->view = event_view_new();
	for (struct rule *rule = rules->first; rule; rule = rule->next) {
		has_rows |= rule->types >= STEP_BIT(STEP_CELL);
		for (size_t i = 0; i < COUNT_OF(rule->actions); i++)
			for (struct action *action = rule->actions[i]; action;
			     action = action->next)
				action->failures = 0;
	}
	model->queue = step_queue_new(take_step, model, has_rows);
	return model;
}

void model_free(struct model *model)
{
	if (!model)
		return;
	step_queue_free(model->queue);
	event_view_free(model->view);
	buffer_free(&model->path);
	buffer_free(&model->stack);
	buffer_free(&model->item);
	free(model);
}

void model_feed(struct model *model, const struct event *event)
{
	step_queue_feed(model->queue, event);
}

void model_finish(struct model *model)
{
	step_queue_finish(model->queue);
}

struct moment model_now(const struct model *model)
{
	return model->now;
}

const struct stream_context *model_context(const struct model *model)
{
	return step_queue_context(model->queue);
}

static const char *explain(int error)
{
	switch (error) {
	case -EDOM:
		return "only a number can be added, and only to a number";
	case -ENOTDIR:
		return "the attribute is a number, and not a stack";
	case -EOVERFLOW:
		return "the sum is too large";
	case -E2BIG:
		return "the path is over 1024 bytes, or the text over 16 KiB";
	case -ENOSPC:
		return "the state is full; remove attributes that are no longer needed";
	default:
		return "it would go back in time";
	}
}

static void tell_column(const char *place, const struct formula *formula, struct strings *sentences)
{
	const char *column = formula_unknown_column(formula);

	if (column)
		strings_adopt(sentences, xasprintf("%s: no row has a column %s", place, column));
}

static void tell_actions(const struct action *action, struct strings *sentences)
{
	for (; action; action = action->next) {
		tell_column(action->place, action->value, sentences);
		if (action->failures > 0)
			strings_adopt(sentences,
				      xasprintf("%s: not carried out %" PRId64 " time%s: %s",
						action->place, action->failures,
						action->failures == 1 ? "" : "s",
						explain(action->error)));
	}
}

void model_warnings(const struct model *model, struct strings *sentences)
{
	if (model_context(model)->lost_events > 0)
		strings_adopt(sentences, xasprintf("the run lost %" PRId64 " of its events, so the "
						   "state may be wrong after a loss",
						   model_context(model)->lost_events));
	step_queue_warnings(model->queue, sentences);
	for (const struct rule *rule = model->rules->first; rule; rule = rule->next) {
		tell_column(rule->place, rule->condition, sentences);
		tell_actions(rule->actions[true], sentences);
		tell_actions(rule->actions[false], sentences);
	}
}
