/* Recursive descent, from the loosest operator to the tightest. */
#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "expr/tree.h"

#define QUOTE_BYTES 40

struct parser {
	struct expr *expr;
	const char *at;
	int nesting;
	struct buffer *why;
	bool failed;
};

struct sign {
	const char *text;
	enum operation operation;
};

/* clang-format off */
static const struct sign ors[] = {{"||", OP_OR}, {"or", OP_OR}, {0}};
static const struct sign ands[] = {{"&&", OP_AND}, {"and", OP_AND}, {0}};
static const struct sign nots[] = {{"!", OP_NOT}, {"not", OP_NOT}, {0}};
static const struct sign comparisons[] = {
	{"==", OP_EQUAL}, {"!=", OP_UNEQUAL}, {"<=", OP_AT_MOST}, {">=", OP_AT_LEAST},
	{"<", OP_LESS}, {">", OP_MORE}, {"~", OP_MATCH}, {"!~", OP_MISMATCH}, {0}};
static const struct sign sums[] = {{"+", OP_ADD}, {"-", OP_SUBTRACT}, {0}};
static const struct sign products[] = {
	{"*", OP_MULTIPLY}, {"/", OP_DIVIDE}, {"%", OP_REMAINDER}, {0}};
static const struct sign functions[] = {
	{"abs", OP_ABS}, {"has", OP_HAS}, {"min", OP_MIN}, {"max", OP_MAX}, {"sum", OP_SUM},
	{"avg", OP_AVG}, {"count", OP_COUNT}, {0}};
/* clang-format on */

static struct node *parse_or(struct parser *parser);

static size_t place(struct parser *parser)
{
	parser->at += strspn(parser->at, " \t\r\n");
	return (size_t)(parser->at - parser->expr->text);
}

/* Keeps the first reason. Parsing then runs out at once, since nothing more is taken. */
static void refuse(struct parser *parser, size_t at, const char *reason)
{
	if (!parser->failed) {
		buffer_add_text(parser->why, reason);
		expr_point_at(parser->expr, at, parser->why);
	}
	parser->failed = true;
}

static bool take(struct parser *parser, const char *text)
{
	size_t length = strlen(text);
	char next;

	place(parser);
	if (parser->failed || !text_starts_with(parser->at, text))
		return false;
	next = parser->at[length];
	if (isalpha((unsigned char)*text) &&
	    (isalnum((unsigned char)next) || next == '_' || next == '.'))
		return false;
	parser->at += length;
	return true;
}

static struct node *make(struct parser *parser, enum operation operation, size_t at)
{
	struct node *node = xcalloc(1, sizeof(*node));

	node->operation = operation;
	node->use.at = at;
	node->made_before = parser->expr->made_last;
	return parser->expr->made_last = node;
}

static struct node *take_sign(struct parser *parser, const struct sign *signs)
{
	size_t at = place(parser);

	for (; signs->text; signs++)
		if (take(parser, signs->text))
			return make(parser, signs->operation, at);
	return NULL;
}

static struct node *inherit(struct node *parent, struct node *child)
{
	parent->has_duration |= child->has_duration;
	parent->has_ns_name |= child->has_ns_name;
	parent->has_other_name |= child->has_other_name;
	return child;
}

static struct node *single(struct parser *parser, struct node *node)
{
	if (node->use.is_glob)
		refuse(parser, node->use.at,
		       "a name with a glob has many values; compare it, or put it in max(), min(), "
		       "sum(), avg() or count()");
	return node;
}

static struct node *nested(struct parser *parser, struct node *(*parse)(struct parser *))
{
	struct node *node;

	if (parser->nesting == EXPR_NESTING_MAX)
		refuse(parser, place(parser), "an expression nests at most 64 deep");
	if (parser->failed)
		return make(parser, OP_CONSTANT, 0);
	parser->nesting++;
	node = parse(parser);
	parser->nesting--;
	return node;
}

static void refuse_rest(struct parser *parser, const char *otherwise)
{
	size_t at = place(parser);
	char next = *parser->at;

	if (next == '=')
		refuse(parser, at, "write == to compare, or ~ to match a glob");
	else if (next == '&' || next == '|')
		refuse(parser, at, "write && or ||");
	else
		refuse(parser, at, otherwise);
}

static void parse_call(struct parser *parser, struct node *call)
{
	const struct sign *function = functions;
	struct node **end = &call->left;

	while (function->text && strcmp(function->text, call->use.name) != 0)
		function++;
	if (!function->text)
		refuse(parser, call->use.at,
		       "the functions are abs, has, min, max, sum, avg and count");
	call->operation = function->operation;
	call->use.is_glob = false;
	do {
		*end = inherit(call, nested(parser, parse_or));
		if (call->operation == OP_ABS)
			single(parser, *end);
		end = &(*end)->next;
	} while (call->operation >= OP_MIN && take(parser, ","));
	if (!take(parser, ")"))
		refuse_rest(parser, "expected )");
}

static void add_use(struct expr *expr, struct node *node)
{
	size_t length = strlen(node->use.name);

	node->operation = OP_NAME;
	node->has_ns_name = length > 3 && strcmp(node->use.name + length - 3, "_ns") == 0;
	node->has_other_name = !node->has_ns_name;
	ARRAY_ADD(expr->uses, &node->use);
}

static struct node *parse_operand(struct parser *parser)
{
	struct node *node = make(parser, OP_CONSTANT, place(parser));
	const char *wrong = NULL;
	char first = *parser->at;

	if (take(parser, "(")) {
		node = nested(parser, parse_or);
		if (!take(parser, ")"))
			refuse_rest(parser, "expected )");
	} else if (take(parser, "-")) {
		node->operation = OP_NEGATE;
		node->left = inherit(node, single(parser, nested(parser, parse_operand)));
	} else if (take(parser, "true") || take(parser, "false")) {
		node->constant = value_boolean(first == 't');
	} else if (isdigit((unsigned char)first) || first == '.') {
		wrong = scan_number(&parser->at, node);
	} else if (first == '"' || first == '\'') {
		wrong = scan_quoted(&parser->at, &node->text);
		node->constant = value_text(node->text);
	} else if (first == '`') {
		wrong = scan_quoted(&parser->at, &node->use.name);
		if (!wrong)
			add_use(parser->expr, node);
	} else if (scan_is_name_start(first)) {
		scan_name(&parser->at, node);
		if (take(parser, "("))
			parse_call(parser, node);
		else
			add_use(parser->expr, node);
	} else {
		wrong = "expected a name, a number or quoted text";
	}
	if (wrong)
		refuse(parser, node->use.at, wrong);
	return node;
}

static struct node *parse_chain(struct parser *parser, const struct sign *signs,
				struct node *(*parse)(struct parser *))
{
	struct node *left = parse(parser);

	for (struct node *node; (node = take_sign(parser, signs)); left = node) {
		node->left = inherit(node, single(parser, left));
		node->right = inherit(node, single(parser, parse(parser)));
	}
	return left;
}

static struct node *parse_product(struct parser *parser)
{
	return parse_chain(parser, products, parse_operand);
}

static struct node *parse_comparison(struct parser *parser)
{
	struct node *left = parse_chain(parser, sums, parse_product);
	struct node *node = take_sign(parser, comparisons);
	struct node sides = {0};
	struct node *further;

	if (!node)
		return left;
	node->left = inherit(&sides, left);
	node->right = inherit(&sides, parse_chain(parser, sums, parse_product));
	if (left->use.is_glob)
		single(parser, node->right);
	if (sides.has_duration && sides.has_other_name && !sides.has_ns_name)
		refuse(parser, node->use.at,
		       "a duration is nanoseconds, and goes only with a name that ends in _ns; "
		       "write a plain number in the name's own unit");
	if (node->operation == OP_EQUAL || node->operation == OP_UNEQUAL) {
		left->use.equals = node->right->text;
		node->right->use.equals = left->text;
	}
	further = take_sign(parser, comparisons);
	if (further)
		refuse(parser, further->use.at, "comparisons don't chain; join two with &&");
	return node;
}

static struct node *parse_not(struct parser *parser)
{
	struct node *node = take_sign(parser, nots);

	if (!node)
		return parse_comparison(parser);
	node->left = single(parser, nested(parser, parse_not));
	return node;
}

static struct node *parse_and(struct parser *parser)
{
	return parse_chain(parser, ands, parse_not);
}

static struct node *parse_or(struct parser *parser)
{
	return parse_chain(parser, ors, parse_and);
}

int expr_parse(const char *text, struct expr **out, struct buffer *why)
{
	struct parser parser = {.why = why};

	if (strnlen(text, EXPR_LENGTH_MAX + 1) > EXPR_LENGTH_MAX) {
		buffer_printf(why, "an expression has at most %d bytes", EXPR_LENGTH_MAX);
		return -EINVAL;
	}
	parser.expr = xcalloc(1, sizeof(*parser.expr));
	parser.at = parser.expr->text = xstrdup(text);
	parser.expr->root = single(&parser, parse_or(&parser));
	if (text[place(&parser)])
		refuse_rest(&parser, "expected an operator");
	if (parser.failed) {
		expr_free(parser.expr);
		return -EINVAL;
	}
	*out = parser.expr;
	return 0;
}

void expr_free(struct expr *expr)
{
	if (!expr)
		return;
	for (struct node *node = expr->made_last, *before; node; node = before) {
		before = node->made_before;
		free(node->text);
		free(node->use.name);
		free(node);
	}
	free(expr->uses.at);
	free(expr->text);
	free(expr);
}

const struct expr_use *expr_use(const struct expr *expr, size_t index)
{
	return index < expr->uses.count ? expr->uses.at[index] : NULL;
}

static bool is_continuation(char byte)
{
	return ((unsigned char)byte & 0xc0) == 0x80;
}

int expr_point_at(const struct expr *expr, size_t at, struct buffer *why)
{
	const char *text = expr->text;
	size_t from = at > QUOTE_BYTES ? at - QUOTE_BYTES : 0;
	size_t to = at + strnlen(text + at, QUOTE_BYTES);
	size_t column = 1;

	for (size_t i = 0; i < at; i++)
		column += !is_continuation(text[i]);
	while (from < at && is_continuation(text[from]))
		from++;
	while (to > at && is_continuation(text[to]))
		to--;
	buffer_printf(why, " (column %zu: %s%.*s<HERE>%.*s%s)", column, from > 0 ? "..." : "",
		      (int)(at - from), text + from, (int)(to - at), text + at,
		      text[to] ? "..." : "");
	return -EINVAL;
}

int expr_refuse_name(const struct expr *expr, const struct expr_use *use, const char *noun,
		     const char *nearest, struct buffer *why)
{
	const char *last_part = strrchr(use->name, '.');

	buffer_printf(why, "there is no %s '%.80s'", noun, use->name);
	if (!last_part && strpbrk(use->name, "/-%"))
		buffer_add_text(why, "; for arithmetic, put spaces around the operator");
	else if (nearest)
		buffer_printf(why, "; did you mean %s?", nearest);
	else if (!last_part)
		buffer_add_text(why, "; text goes in quotes");
	return expr_point_at(expr, use->at, why);
}
