/* The options of `run` that say where its events go. */
#pragma once

struct stream_config {
	char *output; /* NULL unless given */
};

/* Refuses options that contradict each other, and logs why. */
int stream_config_check(const struct stream_config *config);
