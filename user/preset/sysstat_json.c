/* iostat's, mpstat's and pidstat's -o JSON. Each object of the statistics is a record. */
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "parse/token.h"
#include "preset/sysstat.h"

#define PAIRS_BYTES_MAX (64 << 10)
#define PID_KEYS " PID TGID TID "

/* A thread has a TID, and its process a TGID. The other of the two is a dash. */
static void name_process(struct sysstat_json *json)
{
	const char *at = buffer_text(&json->pairs), *end = at + json->pairs.size;
	const char *pid = "", *command = "";

	for (const char *value; at < end; at = value + strlen(value) + 1) {
		value = at + strlen(at) + 1;
		if (word_in(at, PID_KEYS) && strcmp(value, "-") != 0)
			pid = value;
		else if (strcmp(at, "cmd") == 0)
			command = value;
	}
	format_process(json->instances[json->depth - 1], pid, command, strlen(command));
	json->in_process = false;
}

/* mpstat -I CPU gives each interrupt as an object with a name and a value. */
static bool put_pairs(struct parser *parser, struct sysstat_json *json)
{
	const char *instance = json->instances[json->depth - 1];
	const char *at = buffer_text(&json->pairs), *end = at + json->pairs.size;
	char interrupt[FIELD_NAME_MAX + 2] = "";
	bool understood = true;

	if (json->in_process)
		name_process(json);
	for (const char *value; at < end; at = value + strlen(value) + 1) {
		value = at + strlen(at) + 1;
		if (strcmp(at, "name") == 0)
			snprintf(interrupt, sizeof(interrupt), "%s/s", value);
		else if (!word_in(at, " core socket logical_node UID USER policy cmd" PID_KEYS))
			understood &= sysstat_put(
				parser, instance,
				*interrupt && strcmp(at, "value") == 0 ? interrupt : at, value);
	}
	buffer_resize(&json->pairs, 0);
	return understood;
}

static bool read_bracket(struct parser *parser, struct sysstat_json *json, char bracket)
{
	bool understood = true;

	if (bracket == '{') {
		if (json->depth == SYSSTAT_DEPTH_MAX)
			return false;
		if (json->depth == 0)
			parser_open_record(parser);
		else
			understood = put_pairs(parser, json);
		memmove(json->instances[json->depth],
			json->depth ? json->instances[json->depth - 1] : (char[FIELD_NAME_MAX]){0},
			FIELD_NAME_MAX);
		json->depth++;
	} else if (bracket == '}' && json->depth > 0) {
		understood = put_pairs(parser, json);
		parser->record.is_whole &= understood;
		if (--json->depth == 0)
			parser_end_record(parser);
	}
	return understood;
}

static void read_timestamp(struct parser *parser, const char *value)
{
	struct stamp_text text;

	if (stamp_text_read_line(value, &text))
		parser->record.stamp = parser_read_stamp(parser, &parser->calendar, &text);
}

static bool read_pair(struct parser *parser, struct sysstat_json *json, const char *key,
		      const char *value)
{
	if (json->depth == 0) {
		if (strcmp(key, "date") == 0)
			sysstat_read_date(parser, value);
		else if (strcmp(key, "nodename") == 0)
			sysstat_note_host(parser, value);
	} else if (strcmp(key, "timestamp") == 0) {
		read_timestamp(parser, value);
	} else if (!json->in_process && word_in(key, " disk_device cpu node ")) {
		char *instance = json->instances[json->depth - 1];

		/* With mpstat -T, a CPU says which node it is on. */
		if (*key != 'n' || !*instance)
			snprintf(instance, FIELD_NAME_MAX, "%s%.200s", *key == 'n' ? "node-" : "",
				 value);
	} else {
		if (json->pairs.size > PAIRS_BYTES_MAX)
			return false;
		json->in_process |= word_in(key, PID_KEYS);
		buffer_add_string(&json->pairs, key);
		buffer_add_string(&json->pairs, value);
	}
	return true;
}

bool sysstat_json_line(struct parser *parser, const char *line)
{
	struct sysstat *sysstat = parser->state;
	struct sysstat_json *json = &sysstat->json;
	struct token token, key = {0};
	bool understood = true;

	json->is_on = true;
	parser->marks_records = true;
	parser->numerals.style = NUMERALS_POINT;
	while (token_next(&line, &token)) {
		if (token.type == TOKEN_VALUE) {
			understood &= key.type == TOKEN_KEY &&
				      read_pair(parser, json, key.text, token.text);
		} else if (token.type == TOKEN_BRACKET) {
			understood &=
				!json->in_statistics || read_bracket(parser, json, token.text[0]);
		} else if (strcmp(token.text, "sysstat") == 0) {
			parser->record.is_whole = false;
			/* If the last document was cut, this one's brace opened a record. */
			parser->record_is_open &= parser->record.count > 0;
			parser_begin_run(parser, sysstat->since_boot);
			sysstat_skip(parser);
			sysstat->banners++;
			json->in_statistics = false;
		} else if (strcmp(token.text, "statistics") == 0) {
			json->in_statistics = true;
		}
		key = token;
	}
	return understood && token.type == TOKEN_END;
}
