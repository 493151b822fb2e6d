/* How the timing thread waits, and the bound on its own real-time priority. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/epoll.h>

struct pace {
	int epoll; /* the caller adds its own descriptors; token 0 needs no attention */
	int timer;
	int64_t armed_ns;
	bool realtime;
	bool demoted;
	bool has_been_demoted;
	int64_t window_ns; /* when the CPU time was last looked at, and what it was */
	int64_t cpu_ns;
};

int pace_open(struct pace *pace);
void pace_close(struct pace *pace);
/* In the thread itself. */
void pace_begin(struct pace *pace, bool realtime);
/* Gives up real-time priority while the thread hogs a CPU. Returns true the first time. */
bool pace_limit(struct pace *pace, int64_t now_ns);
/* Waits for descriptors or the deadline; `precise` spins through its last moments. */
int pace_wait(struct pace *pace, int64_t deadline_ns, bool precise, struct epoll_event *ready,
	      int room);
