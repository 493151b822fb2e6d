#include "control/drive/gate.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/number.h"

/* The level of libseccomp's API at which the kernel can notify. */
#define API_WITH_NOTIFY 5
#define ALWAYS (-1)

enum timeout_form {
	AS_TIMESPEC,
	AS_TIMEVAL,
	AS_MILLISECONDS
};

/* A wait for descriptors is a sleep only when it has none to wait for. */
static const struct sleep_call {
	int number;
	int count_argument; /* which must be zero, or ALWAYS */
	int timeout_argument;
	enum timeout_form form;
} sleep_calls[] = {
	{SYS_nanosleep, ALWAYS, 0, AS_TIMESPEC}, {SYS_clock_nanosleep, ALWAYS, 2, AS_TIMESPEC},
	{SYS_pselect6, 0, 4, AS_TIMESPEC},       {SYS_ppoll, 1, 2, AS_TIMESPEC},
#ifdef SYS_select
	{SYS_select, 0, 4, AS_TIMEVAL},          {SYS_poll, 1, 2, AS_MILLISECONDS},
#endif
};

bool gate_is_supported(void)
{
	return seccomp_api_get() >= API_WITH_NOTIFY;
}

int gate_install(void)
{
	scmp_filter_ctx filter = gate_is_supported() ? seccomp_init(SCMP_ACT_ALLOW) : NULL;
	int error = 0;

	if (!filter)
		return -ENOTSUP;
	/* The filter is no sandbox: it must not break setuid tools, or slow the collector down. */
	seccomp_attr_set(filter, SCMP_FLTATR_CTL_NNP, geteuid() != 0);
	seccomp_attr_set(filter, SCMP_FLTATR_CTL_SSB, 1);
	seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW);
	for (size_t i = 0; i < COUNT_OF(sleep_calls) && error == 0; i++) {
		const struct sleep_call *call = &sleep_calls[i];
		struct scmp_arg_cmp no_descriptors = {(unsigned int)call->count_argument,
						      SCMP_CMP_MASKED_EQ, UINT32_MAX, 0};

		error = seccomp_rule_add_array(filter, SCMP_ACT_NOTIFY, call->number,
					       call->count_argument != ALWAYS, &no_descriptors);
	}
	if (error == 0)
		error = seccomp_load(filter);
	return error < 0 ? error : seccomp_notify_fd(filter);
}

/* 0 for a sleep that has no end, or whose length can't be read. */
static int64_t length_ns(const struct seccomp_notif *request, const struct sleep_call *call)
{
	uint64_t argument = request->data.args[call->timeout_argument];
	struct timespec value; /* a timeval has the same layout */
	struct iovec here = {&value, sizeof(value)};
	struct iovec there = {(void *)argument, sizeof(value)};
	int64_t time_ns;

	if (call->form == AS_MILLISECONDS)
		return max64((int)argument, 0) * MS;
	if (!argument || process_vm_readv((pid_t)request->pid, &here, 1, &there, 1, 0) < 0 ||
	    value.tv_sec < 0 || value.tv_sec > UINT32_MAX || value.tv_nsec < 0 ||
	    value.tv_nsec > SECOND)
		return 0;
	time_ns = value.tv_sec * SECOND + value.tv_nsec * (call->form == AS_TIMEVAL ? US : 1);
	if (call->number == SYS_clock_nanosleep && request->data.args[1] & TIMER_ABSTIME)
		time_ns -= clock_read_ns((clockid_t)request->data.args[0]);
	return time_ns;
}

static int answer(const struct gate *gate, uint64_t call, uint32_t flags)
{
	struct seccomp_notif_resp response = {.id = call, .flags = flags};

	return ioctl(gate->listener, SECCOMP_IOCTL_NOTIF_SEND, &response) < 0 ? -errno : 0;
}

enum gate_call gate_receive(struct gate *gate, int64_t least_ns, int64_t most_ns)
{
	struct seccomp_notif request = {0};
	int64_t sleep_ns = 0;
	bool is_long;

	if (ioctl(gate->listener, SECCOMP_IOCTL_NOTIF_RECV, &request) < 0)
		return GATE_PASSED;
	/* A signal withdraws a parked call, and the tool then makes it anew. */
	if (gate->parked && seccomp_notify_id_valid(gate->listener, gate->call) != 0)
		gate->parked = false;
	for (size_t i = 0; i < COUNT_OF(sleep_calls); i++)
		if (sleep_calls[i].number == request.data.nr)
			sleep_ns = length_ns(&request, &sleep_calls[i]);
	is_long = sleep_ns >= least_ns && sleep_ns <= most_ns;
	if (is_long && !gate->parked) {
		gate->parked = true;
		gate->call = request.id;
		return GATE_PARKED;
	}
	answer(gate, request.id, SECCOMP_USER_NOTIF_FLAG_CONTINUE);
	return is_long ? GATE_RIVAL : GATE_PASSED;
}

int gate_open(struct gate *gate)
{
	if (!gate->parked)
		return -ENOENT;
	gate->parked = false;
	return answer(gate, gate->call, 0);
}
