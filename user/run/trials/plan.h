/* What a set of trials is to run, and in which order. It is kept in DIR/trials.json. */
#pragma once

#include <jansson.h>

#include "read/source/runs.h"
#include "run/trials/trials.h"

/* Adds a NAME=COMMAND. Logs why it fails. */
int trial_plan_add_case(struct trials *trials, const char *text);
/*
 * Sets `order` to the indexes of the cases in a round. It depends only on the seed and the names.
 */
void trial_plan_shuffle(const struct trials *trials, int64_t round, size_t *order);
/* Whether it is a program and its arguments, which need no shell. Adds its words. */
bool trial_plan_is_simple(const char *command, struct strings *words);
bool trial_plan_needs_shell(const struct trials *trials);
void trial_plan_free_cases(struct planned_cases *cases);
/*
 * All that must stay the same among the trials. Passwords are masked, and hashed with the salt of
 * the earlier plan, if there is one. Returns a new reference.
 */
json_t *trial_plan_json(const struct trials *trials, const struct collector_specs *specs,
			const struct user *user, const json_t *earlier);
/* Whether it is from a release that recorded only the seed, cases, collectors and options. */
bool trial_plan_is_old(const json_t *plan);
/* Adds what differs between an earlier plan and this one, as a clause. Returns whether any does. */
bool trial_plan_differs(const json_t *earlier, const json_t *plan, struct buffer *what);
