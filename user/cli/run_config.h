/* For the commands that take the options and the collectors of `run`. */
#pragma once

#include "cli/command.h"
#include "config/config.h"

/* Reads the command line, the config file and the presets, and checks them. Logs why it fails. */
int run_read_config(const struct arguments *arguments, struct config *config);
