#include <string.h>

#include "preset/argv.h"

#define VALUED " d I H p U f z S D e C k y L A P m b t B T l o O N R "

static const char *subcommand(const struct strings *argv)
{
	struct argv_scan scan = {.argv = argv, .valued = VALUED};

	while (argv_next(&scan))
		if (!scan.option[0])
			return scan.value;
	return NULL;
}

static void command(int64_t interval_ns, const struct strings *args, struct strings *argv)
{
	(void)interval_ns;
	strings_add(argv, "ipmitool");
	strings_extend(argv, args);
	if (!subcommand(argv))
		strings_add(argv, "sdr");
}

static bool recognise(const struct strings *argv, struct preset_match *match)
{
	const char *name = subcommand(argv);

	(void)match;
	return name && (strcmp(name, "sdr") == 0 || strcmp(name, "sensor") == 0 ||
			strcmp(name, "dcmi") == 0);
}

const struct preset preset_ipmi = {
	.name = "ipmi",
	.program = "ipmitool",
	.package = "ipmitool",
	.summary = "a BMC's power, temperature, voltage and fan sensors",
	.untried = "a real BMC (it is tested against a simulated one)",
	.version_flag = "-V",
	.is_poll = true,
	.reads_power = true,
	.command = command,
	.recognise = recognise,
};
