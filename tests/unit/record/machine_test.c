#include "record/machine.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/remove_tree.h"
#include "unit/unit.h"

#define CPUS "sys/devices/system/cpu/"

static void put(const char *root, const char *name, const char *text)
{
	AUTO_FREE char *path = xasprintf("%s/%s", root, name);
	AUTO_CLOSE int file = -1;

	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
	file = creat(path, 0600);
	assert_int_equal(file_write_all(file, text, strlen(text)), 0);
}

TEST(a_server_s_files_give_plain_values)
{
	static const char *const files[][2] = {
		{"proc/cpuinfo", "model\t\t: 85\nmodel name\t: Xeon: Gold\nflags\t\t: fpu vme\n"},
		{"proc/meminfo", "MemTotal:  2048 kB\nMemFree: 7 kB\nHugePages_Total:  4\n"},
		{"proc/cmdline", "quiet rd.iscsi.password=hunter2 nosmt\n"},
		{"proc/self/status", "Cpus_allowed:\tb\nCpus_allowed_list:\t0-1,3\n"},
		{"proc/sys/net/ipv4/tcp_rmem", "1\t2\t3\n"},
		{CPUS "online", "0-7,16-23\n"},
		{CPUS "intel_pstate/no_turbo", "1\n"},
		{CPUS "cpufreq/policy0/scaling_governor", "performance\n"},
		{CPUS "cpufreq/policy1/scaling_governor", "powersave\n"},
		{CPUS "cpufreq/policy2/scaling_governor", "performance\n"},
		{"sys/kernel/mm/transparent_hugepage/enabled", "always [madvise] never\n"},
		{"sys/block/sda/device", ""},
		{"sys/block/sda/queue/scheduler", "none [bfq] \n"},
		{"sys/class/net/eth0/device", ""},
		{"sys/class/net/eth0/speed", "25000\n"},
		{"sys/class/net/eth1/device", ""},
		{"sys/class/net/eth1/speed", "-1\n"},
		{"sys/class/net/veth3f/speed", "10000\n"},
	};
	json_auto_t *wanted = json_loads(
		"{\"cpu.model\":\"Xeon: Gold\",\"memory.bytes\":\"2097152\",\"cpu.online\":\"16\","
		"\"hugepages.static\":\"4\",\"hugepages.transparent\":\"madvise\","
		"\"kernel.cmdline\":\"quiet rd.iscsi.password=XXXXXX nosmt\",\"cpu.allowed\":\"3\","
		"\"cpu.allowed_list\":\"0-1,3\",\"cpu.boost\":\"off\",\"machine.virtual\":\"no\","
		"\"cpu.governor\":\"performance,powersave\",\"disk.sda.scheduler\":\"bfq\","
		"\"net.eth0.speed_mbit\":\"25000\",\"sysctl.net.ipv4.tcp_rmem\":\"1 2 3\"}",
		0, NULL);
	json_auto_t *setup = NULL;
	char root[] = "/tmp/machine-XXXXXX";

	assert_non_null(mkdtemp(root));
	for (size_t i = 0; i < sizeof(files) / sizeof(*files); i++)
		put(root, files[i][0], files[i][1]);
	setup = machine_setup(root);
	remove_tree(AT_FDCWD, root);
	/* These come from the test's real cgroups. */
	json_object_del(setup, "cpu.quota");
	json_object_del(setup, "memory.limit_bytes");
	if (!json_equal(setup, wanted))
		fail_msg("%s", json_dumps(setup, JSON_SORT_KEYS));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_server_s_files_give_plain_values),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
