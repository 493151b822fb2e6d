/*
 * HTTP requests through libcurl. It is loaded only for a run that scrapes, since it and the thirty
 * libraries behind it would take more memory than all the rest of lockstep.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"

/* Each text may be NULL. */
struct http_options {
	char *password_file; /* USER:PASSWORD */
	char *token_file;
	char *ca_file;
	bool insecure;
	int64_t reply_bytes_max;
};

struct http;

/* The options are lent. Returns NULL, with the reason added to `why`. */
struct http *http_new(const struct http_options *options, struct buffer *why);
void http_free(struct http *http);
/* Adds the reply's body to `out`. Fails, with the reason, for any status but success. */
int http_get(struct http *http, const char *url, struct buffer *out, struct buffer *why);
/* From another thread: whether requests, the present one too, are to fail at once. Never waits. */
void http_set_cancelled(struct http *http, bool cancelled);
