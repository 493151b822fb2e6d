#include "run/pace.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/timerfd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "hold/boost.h"

/* A little more than a timer's wake-up usually takes. */
#define SPIN_NS (60 * US)
#define WINDOW_NS (100 * MS)
#define BUSY_PERCENT 80

int pace_open(struct pace *pace)
{
	*pace = (struct pace){
		.epoll = epoll_create1(EPOLL_CLOEXEC),
		.timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK),
	};
	return epoll_ctl(pace->epoll, EPOLL_CTL_ADD, pace->timer,
			 &(struct epoll_event){EPOLLIN | EPOLLET, {0}}) < 0
		       ? -errno
		       : 0;
}

void pace_close(struct pace *pace)
{
	close_fd(&pace->epoll);
	close_fd(&pace->timer);
}

void pace_begin(struct pace *pace, bool realtime)
{
	pace->realtime = realtime && boost_self(PRIORITY_TIMING) == 0;
	prctl(PR_SET_TIMERSLACK, 1);
}

bool pace_limit(struct pace *pace, int64_t now_ns)
{
	bool is_first = !pace->has_been_demoted;
	int64_t cpu_ns;
	bool busy;

	if (!pace->realtime || now_ns - pace->window_ns < WINDOW_NS)
		return false;
	cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
	busy = (cpu_ns - pace->cpu_ns) / BUSY_PERCENT > (now_ns - pace->window_ns) / 100;
	pace->window_ns = now_ns;
	pace->cpu_ns = cpu_ns;
	if (busy != pace->demoted)
		boost_self(busy ? 0 : PRIORITY_TIMING);
	pace->demoted = busy;
	pace->has_been_demoted |= busy;
	return busy && is_first;
}

int pace_wait(struct pace *pace, int64_t deadline_ns, bool precise, struct epoll_event *ready,
	      int room)
{
	int64_t wake_ns = deadline_ns - (precise ? SPIN_NS : 0);
	int64_t now_ns = clock_now_ns();
	int count = 0;

	if (wake_ns > now_ns && wake_ns != pace->armed_ns) {
		timerfd_settime(pace->timer, TFD_TIMER_ABSTIME,
				&(struct itimerspec){.it_value = clock_timespec(wake_ns)}, NULL);
		pace->armed_ns = wake_ns;
	}
	if (wake_ns > now_ns || !precise)
		count = epoll_wait(pace->epoll, ready, room, wake_ns > now_ns ? -1 : 0);
	if (precise && clock_now_ns() >= wake_ns)
		while (clock_now_ns() < deadline_ns)
			;
	return count < 0 ? 0 : count;
}
