#include "control/observe/extra_hooks.h"

#include <bpf/libbpf.h>
#include <pthread.h>
#include <semaphore.h>

#include "base/clock.h"
#include "base/memory.h"
#include "control/observe/backend.h"
#include "control/process/boost.h"

struct extra_hooks {
	struct {
		struct bpf_program *program;
		struct bpf_link *link;
		atomic_bool is_wanted;
		_Atomic int64_t since_ns;
	} at[EXTRA_HOOKS];
	sem_t changed;
	atomic_bool stopping;
	pthread_t thread;
	bool has_thread;
	bool realtime;
};

struct extra_hooks *extra_hooks_new(struct bpf_program *const programs[EXTRA_HOOKS])
{
	struct extra_hooks *hooks = xcalloc(1, sizeof(*hooks));

	for (int i = 0; i < EXTRA_HOOKS; i++) {
		hooks->at[i].program = programs[i];
		hooks->at[i].since_ns = NEVER;
	}
	sem_init(&hooks->changed, 0, 0);
	return hooks;
}

static void apply(struct extra_hooks *hooks)
{
	for (int i = 0; i < EXTRA_HOOKS; i++) {
		bool is_wanted = hooks->at[i].is_wanted && !hooks->stopping;

		if (is_wanted && !hooks->at[i].link) {
			hooks->at[i].link = bpf_program__attach(hooks->at[i].program);
			hooks->at[i].since_ns = hooks->at[i].link ? clock_now_ns() : NEVER;
		} else if (!is_wanted && hooks->at[i].link) {
			hooks->at[i].since_ns = NEVER;
			bpf_link__destroy(hooks->at[i].link);
			hooks->at[i].link = NULL;
		}
	}
}

static void *run(void *context)
{
	struct extra_hooks *hooks = context;

	pthread_setname_np(pthread_self(), "hooks");
	/* Real-time priority is safe here: the thread makes one system call for each request. */
	if (hooks->realtime)
		boost_self(PRIORITY_EASED);
	while (!hooks->stopping) {
		sem_wait(&hooks->changed);
		apply(hooks);
	}
	return NULL;
}

void extra_hooks_free(struct extra_hooks *hooks)
{
	if (!hooks)
		return;
	hooks->stopping = true;
	sem_post(&hooks->changed);
	if (hooks->has_thread)
		pthread_join(hooks->thread, NULL);
	apply(hooks);
	sem_destroy(&hooks->changed);
	free(hooks);
}

void observer_start(struct observer *observer, bool sleeps, bool realtime)
{
	struct extra_hooks *hooks = observer->extra;

	if (!hooks || hooks->has_thread)
		return;
	hooks->at[EXTRA_SLEEPS].is_wanted = sleeps && hooks->at[EXTRA_SLEEPS].program;
	hooks->realtime = realtime;
	apply(hooks);
	hooks->has_thread = pthread_create(&hooks->thread, NULL, run, hooks) == 0;
}

bool observer_has_extra(const struct observer *observer, enum extra_hook hook)
{
	return observer->extra && observer->extra->at[hook].program;
}

void observer_set_extra(struct observer *observer, enum extra_hook hook, bool attached)
{
	if (observer_has_extra(observer, hook) &&
	    atomic_exchange(&observer->extra->at[hook].is_wanted, attached) != attached)
		sem_post(&observer->extra->changed);
}

int64_t observer_extra_since_ns(const struct observer *observer, enum extra_hook hook)
{
	return observer->extra ? observer->extra->at[hook].since_ns : NEVER;
}
