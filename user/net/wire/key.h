/* A pre-shared key, and TLS 1.3 sessions that it alone authenticates, in both directions. */
#pragma once

#include <openssl/ssl.h>
#include <stdbool.h>

struct key;

/* A NULL path gives a NULL key. Logs why it fails. */
int key_load(const char *path, struct key **out);
void key_free(struct key *key);
/* A session that reads and writes memory, for SSL_free(). NULL if memory ran out. */
SSL *key_start_session(const struct key *key, bool is_server);
