/* The options of `run` that say where its events go. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What was not given is NULL or zero. */
struct stream_config {
	char *output;
	int64_t ring_bytes;
	int64_t ring_ns;
	char *snapshot_on;
	int64_t snapshot_after_ns;
	int64_t snapshot_gap_ns;
	char *send;
	int64_t send_buffer_bytes;
	int64_t send_wait_ns;
	char *listen;
	char *key;
};

/* Refuses options that contradict each other, and logs why. */
int stream_config_check(const struct stream_config *config);
bool stream_config_has_ring(const struct stream_config *config);
