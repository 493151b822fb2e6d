#include "control/observe/libbpf.h"

#include <bpf/bpf.h>
#include <linux/if_ether.h>
#include <stdlib.h>
#include <unistd.h>

static int print(enum libbpf_print_level level, const char *format, va_list arguments)
{
	return level != LIBBPF_DEBUG && getenv("LOCKSTEP_DEBUG_BPF")
		       ? vfprintf(stderr, format, arguments)
		       : 0;
}

void ebpf_quieten(void)
{
	libbpf_set_print(print);
}

bool ebpf_can_trace(void)
{
	ebpf_quieten();
	return access("/sys/kernel/btf/vmlinux", R_OK) == 0 &&
	       libbpf_probe_bpf_prog_type(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL) > 0 &&
	       libbpf_probe_bpf_map_type(BPF_MAP_TYPE_RINGBUF, NULL) > 0;
}

int ebpf_run(const struct bpf_program *program)
{
	char packet[ETH_ZLEN] = {0};
	struct bpf_test_run_opts run = {sizeof(run), .data_in = packet,
					.data_size_in = sizeof(packet)};

	return bpf_prog_test_run_opts(bpf_program__fd(program), &run);
}

void ebpf_detach_spare(struct bpf_link **link)
{
	bpf_link__destroy(*link);
	*link = NULL;
}
