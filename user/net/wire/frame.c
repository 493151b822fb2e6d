#include "net/wire/frame.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "event/codec.h"

#define EVENT_BYTES_MAX (EVENT_PAYLOAD_MAX + 1024)

struct header {
	char kind;
	uint32_t size;
} __attribute__((packed));

static void add(struct buffer *out, char kind, const char *payload, size_t size)
{
	buffer_add(out, &(struct header){kind, (uint32_t)size}, sizeof(struct header));
	buffer_add(out, payload, size);
}

void frame_add_message(struct buffer *out, json_t *message)
{
	AUTO_FREE char *text = json_dumps(message, JSON_COMPACT);

	add(out, FRAME_MESSAGE, text, text ? strlen(text) : 0);
	json_decref(message);
}

void frame_add_event(struct buffer *out, const char *encoded, size_t size)
{
	add(out, FRAME_EVENT, encoded, size);
}

void frame_clear(struct frame *frame)
{
	json_decref(frame->message);
	frame->message = NULL;
	frame->op = "";
}

ssize_t frame_decode(const char *bytes, size_t size, struct frame *frame)
{
	struct header header;

	frame_clear(frame);
	if (size > 0 && bytes[0] != FRAME_MESSAGE && bytes[0] != FRAME_EVENT)
		return -EBADMSG;
	if (size < sizeof(header))
		return 0;
	memcpy(&header, bytes, sizeof(header));
	if (header.size > (header.kind == FRAME_EVENT ? EVENT_BYTES_MAX : MESSAGE_BYTES_MAX))
		return -EMSGSIZE;
	if (size - sizeof(header) < header.size)
		return 0;
	bytes += sizeof(header);
	if (header.kind == FRAME_EVENT) {
		if (!header.size || event_decode(bytes, header.size, &frame->event) != header.size)
			return -EBADMSG;
	} else {
		frame->message = json_loadb(bytes, header.size, 0, NULL);
		frame->op = frame_text(frame, "op", "");
		if (!*frame->op)
			return -EBADMSG;
	}
	return (ssize_t)(sizeof(header) + header.size);
}

bool frame_is(const struct frame *frame, const char *op)
{
	return strcmp(frame->op, op) == 0;
}

const char *frame_text(const struct frame *frame, const char *key, const char *otherwise)
{
	const char *text = json_string_value(json_object_get(frame->message, key));

	return text ? text : otherwise;
}

int64_t frame_integer(const struct frame *frame, const char *key, int64_t otherwise)
{
	const json_t *value = json_object_get(frame->message, key);

	return json_is_integer(value) ? json_integer_value(value) : otherwise;
}

json_t *message_hello(const char *role)
{
	return json_pack("{ss si ss ss}", "op", "hello", "protocol", PROTOCOL_VERSION, "role", role,
			 "release", LOCKSTEP_VERSION);
}

json_t *message_error(const char *code, const char *format, ...)
{
	char text[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	return json_pack("{ss ss so}", "op", "error", "code", code, "message", text_json(text));
}

json_t *message_greet(const struct frame *first, const char *role, bool *accepted)
{
	*accepted = frame_is(first, "hello") && frame_integer(first, "protocol", 0) >= 1;
	if (*accepted)
		return message_hello(role);
	return message_error("protocol",
			     "a connection starts with a hello for protocol %d or later",
			     PROTOCOL_VERSION);
}
