#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "expr/tree.h"

static const struct value missing;

struct value value_text(const char *text)
{
	return text ? (struct value){.kind = VALUE_TEXT,
				     .text = text,
				     .size = (uint32_t)strlen(text)}
		    : missing;
}

static bool is_whole(struct value value)
{
	return value.kind == VALUE_BOOLEAN || value.kind == VALUE_INTEGER;
}

static bool is_number(struct value value)
{
	return is_whole(value) || value.kind == VALUE_REAL;
}

/* A long double holds every int64_t, where a double would round a wall-clock time. */
static long double number_of(struct value value)
{
	return is_whole(value) ? (long double)value.integer : value.real;
}

double value_number(struct value value)
{
	return value.kind == VALUE_REAL ? value.real
	       : is_whole(value)        ? (double)value.integer
					: NAN;
}

bool value_is_true(struct value value)
{
	return is_number(value) ? value_number(value) != 0 : value.kind == VALUE_TEXT && value.size;
}

static bool calculate_whole(enum operation operation, int64_t a, int64_t b, int64_t *result)
{
	if (operation == OP_ADD)
		return !__builtin_add_overflow(a, b, result);
	if (operation == OP_SUBTRACT)
		return !__builtin_sub_overflow(a, b, result);
	if (operation == OP_MULTIPLY)
		return !__builtin_mul_overflow(a, b, result);
	if (b == 0 || (a == INT64_MIN && b == -1))
		return false;
	*result = operation == OP_DIVIDE ? a / b : a % b;
	return operation == OP_REMAINDER || a % b == 0;
}

static struct value calculate(enum operation operation, struct value left, struct value right)
{
	double a = value_number(left);
	double b = value_number(right);
	int64_t whole;

	if (!is_number(left) || !is_number(right))
		return missing;
	if (is_whole(left) && is_whole(right) &&
	    calculate_whole(operation, left.integer, right.integer, &whole))
		return value_integer(whole);
	if (operation == OP_ADD || operation == OP_SUBTRACT)
		return value_real(operation == OP_ADD ? a + b : a - b);
	if (operation == OP_MULTIPLY)
		return value_real(a * b);
	return b == 0 ? missing : value_real(operation == OP_DIVIDE ? a / b : fmod(a, b));
}

static bool matches(struct value text, struct value glob)
{
	AUTO_FREE char *subject = xstrndup(text.text, text.size);
	AUTO_FREE char *pattern = xstrndup(glob.text, glob.size);

	return fnmatch(pattern, subject, 0) == 0;
}

static int order_of(struct value a, struct value b)
{
	int order;

	if (a.kind == VALUE_REAL && b.kind == VALUE_REAL)
		return (a.real > b.real) - (a.real < b.real);
	if (is_number(a))
		return (number_of(a) > number_of(b)) - (number_of(a) < number_of(b));
	order = memcmp(a.text, b.text, a.size < b.size ? a.size : b.size);
	return order ? order : (a.size > b.size) - (a.size < b.size);
}

static bool compare(enum operation operation, struct value a, struct value b)
{
	int order;

	if (a.kind == VALUE_MISSING || b.kind == VALUE_MISSING)
		return false;
	if (operation == OP_MATCH || operation == OP_MISMATCH)
		return (!is_number(a) && !is_number(b) && matches(a, b)) == (operation == OP_MATCH);
	if (is_number(a) != is_number(b))
		return operation == OP_UNEQUAL;
	order = order_of(a, b);
	if (order == 0)
		return operation == OP_EQUAL || operation == OP_AT_MOST || operation == OP_AT_LEAST;
	if (order < 0)
		return operation == OP_UNEQUAL || operation == OP_LESS || operation == OP_AT_MOST;
	return operation == OP_UNEQUAL || operation == OP_MORE || operation == OP_AT_LEAST;
}

static struct value evaluate(const struct node *node, const struct expr_scope *scope);

/* A name with a glob has any number of values, and every other node has one. */
static bool next_value(const struct node *node, const struct expr_scope *scope, size_t *cursor,
		       struct value *value)
{
	const char *name;

	if (!node->use.is_glob) {
		if ((*cursor)++ > 0)
			return false;
		*value = evaluate(node, scope);
		return true;
	}
	while (scope->list && (name = scope->list(scope->context, (*cursor)++, value)))
		if (fnmatch(node->use.name, name, 0) == 0)
			return true;
	return false;
}

static bool compare_any(const struct node *node, const struct expr_scope *scope)
{
	bool many_right = node->right->use.is_glob;
	struct value one = evaluate(many_right ? node->left : node->right, scope);
	struct value each;

	for (size_t i = 0; next_value(many_right ? node->right : node->left, scope, &i, &each);)
		if (compare(node->operation, many_right ? one : each, many_right ? each : one))
			return true;
	return false;
}

static struct value combine(enum operation operation, struct value so_far, struct value next)
{
	if (operation == OP_SUM || operation == OP_AVG)
		return calculate(OP_ADD, so_far, next);
	return compare(operation == OP_MIN ? OP_LESS : OP_MORE, next, so_far) ? next : so_far;
}

static struct value aggregate(const struct node *node, const struct expr_scope *scope)
{
	struct value result = missing;
	int64_t present = 0;
	int64_t numbers = 0;
	struct value each;

	for (const struct node *item = node->left; item; item = item->next) {
		for (size_t i = 0; next_value(item, scope, &i, &each);) {
			present += each.kind != VALUE_MISSING;
			if (is_number(each))
				result = numbers++ ? combine(node->operation, result, each) : each;
		}
	}
	if (node->operation == OP_HAS)
		return value_boolean(present > 0);
	if (node->operation == OP_COUNT)
		return value_integer(present);
	if (node->operation == OP_AVG)
		return calculate(OP_DIVIDE, result, value_integer(numbers));
	return result;
}

static bool holds(const struct node *node, const struct expr_scope *scope)
{
	return value_is_true(evaluate(node, scope));
}

static struct value evaluate(const struct node *node, const struct expr_scope *scope)
{
	struct value left;

	switch (node->operation) {
	case OP_CONSTANT:
		return node->constant;
	case OP_NAME:
		return scope->get(scope->context, node->use.name);
	case OP_OR:
		return value_boolean(holds(node->left, scope) || holds(node->right, scope));
	case OP_AND:
		return value_boolean(holds(node->left, scope) && holds(node->right, scope));
	case OP_NOT:
		return value_boolean(!holds(node->left, scope));
	case OP_EQUAL ... OP_MISMATCH:
		return value_boolean(compare_any(node, scope));
	case OP_ADD ... OP_REMAINDER:
		left = evaluate(node->left, scope);
		return calculate(node->operation, left, evaluate(node->right, scope));
	case OP_NEGATE:
		return calculate(OP_SUBTRACT, value_integer(0), evaluate(node->left, scope));
	case OP_ABS:
		left = evaluate(node->left, scope);
		return calculate(value_number(left) < 0 ? OP_SUBTRACT : OP_ADD, value_integer(0),
				 left);
	default:
		return aggregate(node, scope);
	}
}

struct value expr_evaluate(const struct expr *expr, const struct expr_scope *scope)
{
	return evaluate(expr->root, scope);
}
