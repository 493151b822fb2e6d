#include "cpus.h"

static bool goes_before(const struct tool *one, const struct tool *other)
{
	if (tool_priority(one) != tool_priority(other))
		return tool_priority(one) > tool_priority(other);
	return one->latest.woke_ns < other->latest.woke_ns;
}

void cpus_assign(struct tool *tools, int count, int cpus)
{
	int wanting = 0;

	for (int i = 0; i < count; i++)
		wanting += tool_priority(&tools[i]) > 0;
	for (int i = 0; i < count; i++)
		tools[i].is_starved = wanting > cpus && tool_priority(&tools[i]) > 0;
	for (int cpu = 0; cpu < cpus && wanting > cpus; cpu++) {
		struct tool *next = NULL;

		for (struct tool *each = tools; each < tools + count; each++)
			if (each->is_starved && (!next || goes_before(each, next)))
				next = each;
		if (next)
			next->is_starved = false;
	}
}

void cpus_pass_time(struct tool *tools, int count, int64_t length_ns)
{
	for (int i = 0; i < count; i++)
		if (tools[i].is_starved)
			tools[i].due_ns += length_ns;
}
