/* The thread that follows a live run, and the next one at the same place when that ends. */
#pragma once

#include <pthread.h>

#include "clients.h"
#include "values.h"

struct follow {
	char *source;
	char *key;
	pthread_mutex_t lock; /* guards everything below */
	pthread_cond_t news;
	struct values values;
	struct clients *clients;
	bool has_tried;
	bool is_connected;
};

/* Logs why it fails. */
int follow_start(struct follow *follow);
/* Returns once there is a row or no run, or after a few seconds. */
void follow_await_row(struct follow *follow);
