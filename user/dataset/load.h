/* Reads one source into a new host. Both log why they fail. */
#pragma once

#include "dataset/host.h"
#include "dataset/options.h"

/* Damage, or a followed run that broke off, is no failure: it is left in the host's `error`. */
int load_run(struct host *host, const struct dataset_options *options);
int load_log(struct host *host, const struct dataset_options *options);
/* A server_lister, for tables that stream. Only a run directory can be read ahead. */
void run_list_servers(const char *path, struct strings *names);
