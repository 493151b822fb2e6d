/* Made-up event streams, for tests of what reads them. */
#pragma once

#include "event/event.h"

/* The second, on the wall clock, at which each begins. */
#define SCENE_WALL 1800000000

/* Set the first three, and call scene_begin(). */
struct scene {
	void (*tell)(void *context, const struct event *event);
	void *context;
	int64_t period_ns;
	int64_t now_ns;
	int64_t wall_offset_ns;
	int64_t barrier; /* the next, which samples are for */
	int64_t epoch;
	bool measured;
	int64_t last_ns[8]; /* each collector's last sample */
};

void scene_begin(struct scene *scene, const char *host);
/* Sends any event, at the scene's time. */
void scene_event(struct scene *scene, struct event event);
/* Declares and launches a collector, as run would a typed command. `version` may be NULL. */
void scene_collector(struct scene *scene, int index, const char *name, const char *command,
		     enum drive drive, const char *version);
void scene_launch(struct scene *scene, int index);
void scene_output(struct scene *scene, int index, const char *file, const char *text);
/* A sound sample for the next barrier, `error_ns` from it, to be changed and sent. */
struct event scene_sample_event(struct scene *scene, int index, int64_t error_ns, size_t bytes);
/* Output, and the sample that owns it. */
void scene_sample(struct scene *scene, int index, int64_t error_ns, const char *text);
void scene_startup(struct scene *scene, int index, const char *text);
void scene_miss(struct scene *scene, int index, enum miss reason);
/* A mark, `percent` of the way through the period that ends at the next barrier. */
void scene_mark(struct scene *scene, int percent, enum edge edge, const char *name);
void scene_checkpoint(struct scene *scene, enum edge edge);
/* Ends the next barrier. */
void scene_barrier(struct scene *scene, int64_t skew_ns);
