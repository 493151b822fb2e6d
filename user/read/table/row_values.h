/* A row as an expression sees it: its own fields, and its columns by their paths. */
#pragma once

#include "base/units.h"
#include "expr/expr.h"
#include "read/table/table.h"

/* NULL-terminated. */
extern const char *const row_fields[];

/* Whether only a row can have this name, so that an expression which uses it is about rows. */
bool row_alone_has(const char *name);
/* Missing if the row has no such value. Text is lent by the row, or by `time`. */
struct value row_value(const struct table_row *row, const char *name, struct shown *time);
/* For expr_scope.list. */
const char *row_list(const struct table_row *row, size_t index, struct value *value);
/* Whether a name or a glob in an expression means this column. */
bool row_column_is(const char *path, const struct expr_use *use);
