#include "event/view.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"
#include "event/schema.h"

struct event_view {
	struct stream_context context;
	const struct event *event;
	const struct event_schema *schema;
	json_t *object; /* the event's data, once something has asked for it */
	struct shown time;
};

static const struct event_schema unknown_schema = {.name = "unknown"};
static const struct value missing;

struct event_view *event_view_new(void)
{
	return xcalloc(1, sizeof(struct event_view));
}

void event_view_free(struct event_view *view)
{
	if (!view)
		return;
	context_free(&view->context);
	json_decref(view->object);
	free(view);
}

void event_view_show(struct event_view *view, const struct event *event)
{
	json_decref(view->object);
	view->object = NULL;
	view->event = event;
	view->schema = event_schema(event->type);
	if (!view->schema)
		view->schema = &unknown_schema;
	context_feed(&view->context, event);
}

const struct stream_context *event_view_context(const struct event_view *view)
{
	return &view->context;
}

static bool has_object(const struct event_view *view)
{
	return view->schema->data_name && view->event->type != EVENT_OUTPUT &&
	       view->event->type != EVENT_HEADINGS;
}

static json_t *object_of(struct event_view *view)
{
	if (!view->object && view->event->size > 0)
		view->object = json_loadb(view->event->data, view->event->size, 0, NULL);
	if (!view->object)
		view->object = json_object();
	return view->object;
}

/* A key may hold dots itself, so the whole path is tried before its first part. */
static struct value value_at(const json_t *object, const char *path)
{
	const json_t *found = json_object_get(object, path);
	const char *dot = strchr(path, '.');

	if (!found && dot && object)
		return value_at(json_object_getn(object, path, (size_t)(dot - path)), dot + 1);
	if (json_is_boolean(found))
		return value_boolean(json_is_true(found));
	if (json_is_integer(found))
		return value_integer(json_integer_value(found));
	if (json_is_real(found))
		return value_real(json_real_value(found));
	return value_text(json_string_value(found));
}

/* The stream stores -1 for these, which a comparison must not take for a small number. */
static bool is_undefined(const struct event *event, const char *name, int64_t value)
{
	if (strcmp(name, "error_ns") == 0)
		return event->type == EVENT_SAMPLE ? event->sample.barrier == NO_BARRIER
						   : value == NO_DURATION;
	if (strcmp(name, "barrier") == 0)
		return value == NO_BARRIER;
	if (event->type == EVENT_MARK)
		return value == 0 && word_in(name, " span parent ");
	if (event->type == EVENT_READING)
		return value < 0;
	return value == NO_DURATION &&
	       (!strcmp(name, "skew_ns") || !strcmp(name, "window_ns") || !strcmp(name, "lag_ns"));
}

static struct value field_value(const struct event_view *view, size_t index)
{
	const struct field_schema *field = &view->schema->fields[index];
	int64_t value = view->event->values[index];

	if (field->labels == boolean_labels)
		return value_boolean(value);
	if (field->labels)
		return value_text(event_label(field->labels, value));
	return is_undefined(view->event, field->name, value) ? missing : value_integer(value);
}

static struct value own_field(struct event_view *view, const char *name)
{
	const struct event_schema *schema = view->schema;
	const struct event *event = view->event;
	const char *rest;

	for (size_t i = 0; schema->fields[i].name; i++)
		if (strcmp(name, schema->fields[i].name) == 0)
			return field_value(view, i);
	if (schema->text_name && strcmp(name, schema->text_name) == 0)
		return value_text(event->text ? event->text : "");
	if (!schema->data_name || !text_starts_with(name, schema->data_name))
		return missing;
	rest = name + strlen(schema->data_name);
	if (*rest)
		return *rest == '.' && has_object(view) ? value_at(object_of(view), rest + 1)
							: missing;
	return (struct value){.kind = VALUE_TEXT,
			      .text = event->size ? event->data : "",
			      .size = (uint32_t)event->size};
}

struct value event_view_get(struct event_view *view, const char *name)
{
	const struct event *event = view->event;

	if (strcmp(name, "type") == 0)
		return value_text(view->schema->name);
	if (strcmp(name, "collector") == 0)
		return event->collector == NO_COLLECTOR
			       ? missing
			       : value_text(view->context.names[event->collector]);
	if (strcmp(name, "time_ns") == 0)
		return value_integer(event->time_ns);
	if (strcmp(name, "wall_ns") == 0)
		return value_integer(event->wall_ns);
	if (strcmp(name, "time") == 0) {
		view->time = units_instant(event->wall_ns);
		return value_text(view->time.text);
	}
	return own_field(view, name);
}

static struct value get_for_scope(void *view, const char *name)
{
	return event_view_get(view, name);
}

struct expr_scope event_view_scope(struct event_view *view)
{
	return (struct expr_scope){.get = get_for_scope, .context = view};
}

static void set_field(struct event_view *view, json_t *json, const char *name)
{
	struct value value = event_view_get(view, name);

	if (value.kind == VALUE_TEXT)
		json_object_set_new(json, name, text_to_json(value.text, value.size));
	else if (value.kind == VALUE_BOOLEAN)
		json_object_set_new(json, name, json_boolean(value.integer));
	else if (value.kind == VALUE_INTEGER)
		json_object_set_new(json, name, json_integer(value.integer));
	else
		json_object_set_new(json, name, json_null());
}

json_t *event_view_json(struct event_view *view)
{
	const struct event_schema *schema = view->schema;
	json_t *json = json_object();

	set_field(view, json, "time");
	set_field(view, json, "time_ns");
	set_field(view, json, "wall_ns");
	set_field(view, json, "type");
	set_field(view, json, "collector");
	for (size_t i = 0; schema->fields[i].name; i++)
		set_field(view, json, schema->fields[i].name);
	if (schema->text_name)
		set_field(view, json, schema->text_name);
	if (has_object(view))
		json_object_set(json, schema->data_name, object_of(view));
	else if (schema->data_name)
		set_field(view, json, schema->data_name);
	return json;
}

static void print_quoted(const char *name, struct value value, struct buffer *out)
{
	AUTO_BUFFER struct buffer escaped = {0};

	if (value.size == 0)
		return;
	for (const char *at = value.text; at < value.text + value.size; at++) {
		if (*at == '"' || *at == '\\' || *at == '\n')
			buffer_add_text(&escaped, "\\");
		buffer_add(&escaped, *at == '\n' ? "n" : at, 1);
	}
	buffer_printf(out, " %s=\"", name);
	text_add_printable(out, escaped.data, escaped.size);
	buffer_add_text(out, "\"");
}

void event_view_print(struct event_view *view, struct buffer *out)
{
	const struct event_schema *schema = view->schema;
	struct value collector = event_view_get(view, "collector");

	buffer_printf(out, "%s %s", units_instant(view->event->wall_ns).text, schema->name);
	if (collector.kind == VALUE_TEXT) {
		buffer_add_text(out, " collector=");
		text_add_printable(out, collector.text, collector.size);
	}
	for (size_t i = 0; schema->fields[i].name; i++) {
		const struct field_schema *field = &schema->fields[i];
		int64_t value = view->event->values[i];

		if (field->labels)
			buffer_printf(out, " %s=%s", field->name,
				      event_label(field->labels, value));
		else if (!is_undefined(view->event, field->name, value))
			buffer_printf(out, " %s=%" PRId64, field->name, value);
	}
	if (schema->text_name)
		print_quoted(schema->text_name, own_field(view, schema->text_name), out);
	if (has_object(view) && view->event->size > 0) {
		buffer_printf(out, " %s=", schema->data_name);
		text_add_printable(out, view->event->data, view->event->size);
	} else if (schema->data_name) {
		print_quoted(schema->data_name, own_field(view, schema->data_name), out);
	}
}
