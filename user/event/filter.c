#include "event/filter.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "event/schema.h"

/* What the schemas say of one name, and of the text that it is compared with. */
struct survey {
	struct nearest name;
	struct nearest label;
	bool is_field;
	bool takes_text;
	bool takes_label;
	bool is_flag;
};

static bool offer_name(struct survey *survey, const char *name)
{
	if (!name)
		return false;
	text_offer_nearest(&survey->name, name);
	if (strcmp(survey->name.word, name) != 0)
		return false;
	return survey->is_field = true;
}

static void offer_label(struct survey *survey, const char *label)
{
	survey->takes_label |= strcmp(survey->label.word, label) == 0;
	text_offer_nearest(&survey->label, label);
}

static void survey_schema(struct survey *survey, const struct event_schema *schema)
{
	const char *name = survey->name.word;

	if (strcmp(name, "type") == 0)
		offer_label(survey, schema->name);
	survey->takes_text |= offer_name(survey, schema->text_name);
	survey->takes_text |= offer_name(survey, schema->data_name);
	for (const struct field_schema *field = schema->fields; field->name; field++) {
		if (!offer_name(survey, field->name))
			continue;
		survey->is_flag |= field->labels == boolean_labels;
		for (size_t i = 0; field->labels && !survey->is_flag && field->labels[i]; i++)
			offer_label(survey, field->labels[i]);
	}
}

static struct survey survey_name(const char *name, const char *label)
{
	struct survey survey = {.name.word = name, .label.word = label ? label : ""};

	if (text_starts_with(name, "fields.") || text_starts_with(name, "about."))
		survey.is_field = survey.takes_text = true;
	survey.takes_text |= offer_name(&survey, "collector");
	survey.takes_text |= offer_name(&survey, "time");
	offer_name(&survey, "type");
	offer_name(&survey, "time_ns");
	offer_name(&survey, "wall_ns");
	for (int type = 0; type < EVENT_TYPES; type++)
		survey_schema(&survey, event_schema((enum event_type)type));
	return survey;
}

bool event_filter_knows(const char *name)
{
	return survey_name(name, NULL).is_field;
}

int event_filter_check(const struct expr *expr, const struct expr_use *use, struct buffer *why)
{
	struct survey survey = survey_name(use->name, use->equals);

	if (!survey.is_field || use->is_glob) {
		bool is_type = survey_name("type", use->name).takes_label;

		return expr_refuse_name(expr, use, "field", is_type ? NULL : survey.name.best, why);
	}
	if (!use->equals || survey.takes_text || survey.takes_label)
		return 0;
	buffer_printf(why, "%s is never \"%.80s\"", use->name, use->equals);
	if (survey.is_flag)
		buffer_add_text(why, "; it is true or false, without quotes");
	else if (survey.label.best)
		buffer_printf(why, "; did you mean \"%s\"?", survey.label.best);
	return expr_point_at(expr, use->at, why);
}

int event_filter_parse(const char *text, struct expr **out, struct buffer *why)
{
	const struct expr_use *use;
	struct expr *expr;

	if (expr_parse(text, &expr, why) < 0)
		return -EINVAL;
	for (size_t i = 0; (use = expr_use(expr, i)); i++) {
		if (event_filter_check(expr, use, why) < 0) {
			expr_free(expr);
			return -EINVAL;
		}
	}
	*out = expr;
	return 0;
}

bool event_filter_matches(const struct expr *filter, struct event_view *view)
{
	struct expr_scope scope = event_view_scope(view);

	return !filter || value_is_true(expr_evaluate(filter, &scope));
}
