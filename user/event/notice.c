#include "event/notice.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/clock.h"

void event_stamp(struct event *event)
{
	event->time_ns = clock_now_ns();
	event->wall_ns = event->time_ns + clock_wall_offset_ns();
}

void event_send_now(struct event_queue *queue, struct event event)
{
	event_stamp(&event);
	event_queue_push(queue, &event);
}

void notice_send(struct event_queue *queue, int collector, const char *format, ...)
{
	char message[2048];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	event_send_now(
		queue,
		(struct event){.type = EVENT_NOTICE, .collector = collector, .text = message});
}
