/* The processes that outlive a trial, and would disturb the next. */
#pragma once

/*
 * Ends the descendants of the caller, a subreaper that has started nothing but this trial. For its
 * service the name is NULL, since those are expected.
 */
void leftovers_end(const char *case_name);
