/*
 * The tools' names and units in the forms that PCP and Prometheus take. Each result is the caller's
 * to free.
 */
#pragma once

/* A letter, then letters, digits and underscores: r/s is r_per_s, and %usr is pct_usr. */
char *export_metric_name(const char *name);
/* PCP's tools print a text as it is, so control characters are spelt out. */
char *export_text(const char *text);
/* With no space, since PCP tells instances apart by their first word. */
char *export_instance_name(const char *name);
/* For pmParseUnitsStr(). "" for a unit that PCP has no dimension for, such as W or %. */
char *export_units(const char *unit);
