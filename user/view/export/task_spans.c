#include "view/export/task_spans.h"

#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"
#include "event/context.h"
#include "event/tasks.h"

static struct task_span span_of_process(const struct task_spans *spans, const struct event *event)
{
	const struct event_process *told = &event->process;
	int64_t end_ns = sane_time_ns(told->end_ns < 0 ? event->time_ns : told->end_ns);

	return (struct task_span){
		event->text ?: "?", max64(told->pid, 1),
		min64(told->begin_ns < 0 ? spans->first_ns : sane_time_ns(told->begin_ns), end_ns),
		end_ns,
		json_pack("{ss sI sf so* so*}", "owner", owner_labels[told->owner], "parent",
			  (json_int_t)told->parent, "cpu_s",
			  ((double)told->user_ns + (double)told->system_ns) / SECOND, "status",
			  told->status == NO_STATUS ? NULL : json_integer(told->status),
			  "arguments",
			  event->size > 0 ? text_to_json(event->data, event->size) : NULL)};
}

/* The steps that were folded into one stretch are laid out in it, one after another. */
static struct task_span span_of_step(struct task_spans *spans, const struct path_line *line,
				     const char *name)
{
	int64_t begin_ns = max64(line->begin_ns, spans->path_ns);

	spans->path_ns = min64(begin_ns + line->own_ns, NEVER / 2);
	return (struct task_span){name, 0, begin_ns, spans->path_ns,
				  json_pack("{ss so* so* sb}", "state",
					    thread_state_labels[line->state], "call",
					    *line->call ? text_json(line->call) : NULL, "by",
					    *line->by ? text_json(line->by) : NULL, "folded",
					    line->own_ns < line->end_ns - line->begin_ns)};
}

void task_spans_feed(struct task_spans *spans, const struct event *event,
		     void (*take)(void *context, const struct task_span *span), void *context)
{
	struct task_span span;
	struct path_line line;

	if (!spans->first_ns && (event->type == EVENT_WORKLOAD || event->type == EVENT_THREADS))
		spans->first_ns = sane_time_ns(
			event->type == EVENT_THREADS ? event->threads.begin_ns : event->time_ns);
	if (event->type == EVENT_PROCESS && event->process.owner >= 0 &&
	    event->process.owner <= OWNER_SERVER) {
		span = span_of_process(spans, event);
		take(context, &span);
		json_decref(span.fields);
	}
	for (size_t at = 0;
	     event->type == EVENT_PATH && !event->path.span && path_line_read(event, &at, &line);) {
		AUTO_FREE char *name =
			*line.name ? xasprintf("%s %s", line.name, thread_state_words[line.state])
				   : xstrdup("not explained");

		span = span_of_step(spans, &line, name);
		take(context, &span);
		json_decref(span.fields);
	}
}
