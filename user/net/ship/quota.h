/* The room that a receiver's connections share on its disk. Any thread may call these. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct quota;

/* `limit_bytes` is for all that lies in the directory; 0 only keeps some of its disk free. */
struct quota *quota_new(const char *directory, int64_t limit_bytes);
void quota_free(struct quota *quota);
/* Takes room for what is about to be written. Returns false if there is not enough by its count. */
bool quota_take(struct quota *quota, int64_t bytes);
/*
 * The same, after measuring the directory again: reserved room may be unused, and runs may have
 * been removed.
 */
bool quota_take_afresh(struct quota *quota, int64_t bytes);
