/* Takes senders' connections, each on a thread of its own, so that none waits for another. */
#pragma once

#include <stdint.h>

#include "net/wire/key.h"

struct receiver_setup {
	/* All are lent. */
	int listener;
	const struct key *key;
	int directory;
	const char *directory_name;
	int stop; /* readable when it is time to stop */
	int64_t connections_max;
	int64_t quota_bytes; /* as for quota_new() */
	int64_t idle_ns;
	int64_t count; /* stop after so many complete runs; 0 for never */
};

/* Returns once it has stopped and every run directory is closed. Logs what happens. */
void receiver_serve(const struct receiver_setup *setup);
