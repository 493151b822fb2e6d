#include "control/timing/milestones.h"

#include <sys/eventfd.h>

#include "event/notice.h"

void milestones_note(struct milestones *milestones, const struct event *event)
{
	if (event->type == EVENT_LAUNCH) {
		milestones->launched[event->collector] = (pid_t)event->launch.pid;
		eventfd_write(milestones->fd, 1);
	} else if (event->type == EVENT_MEASURE && event->measure.edge == EDGE_BEGIN) {
		milestones->measuring_since_ns = event->time_ns;
		eventfd_write(milestones->fd, 1);
	} else if (event->type == EVENT_BARRIER) {
		milestones->has_barrier = true;
	} else if (event->type == EVENT_SAMPLE &&
		   (event->sample.role == ROLE_BARRIER || event->sample.role == ROLE_PASSIVE) &&
		   event->sample.measured) {
		milestones->has_measured_sample = true;
	} else if (event->type == EVENT_NOTICE && event->notice.code == NOTICE_ALL_ENDED) {
		milestones->all_have_ended = true;
	}
}
