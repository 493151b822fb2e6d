/* Saying a warning once, however many collectors or runs it is true of. */
#pragma once

#include "base/strings.h"

/*
 * Adds `given`, each of which is "SUBJECT: TEXT", with those of one text as "ONE, OTHER: TEXT".
 * Texts that differ only in how many things were left out are one, and their counts are added.
 */
void sentences_add_merged(struct strings *sentences, const struct strings *given);
