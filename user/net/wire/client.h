/* A connection to a live run. Every function logs why it fails. */
#pragma once

#include "net/wire/link.h"

struct client {
	struct link *link;
	struct key *key;
	char *where;
};

bool client_is_remote(const char *where);
/* Takes a run directory, @NAME or tcp://HOST:PORT. The key file is for the last, or NULL. */
int client_open(struct client *client, const char *where, const char *key_file);
/* The same over a local socket that is connected already, which it takes over. */
int client_adopt(struct client *client, const char *where, int fd);
/* Also after a failure to open, and for a zeroed struct. */
void client_close(struct client *client);
/* Takes over the request. The answer is lent until the link's next read. */
int client_ask(struct client *client, json_t *request, int64_t patience_ns,
	       const struct frame **answer);

#define AUTO_CLIENT __attribute__((cleanup(client_close)))
