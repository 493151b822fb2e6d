#include "read/source/runs.h"

#include <fcntl.h>
#include <jansson.h>
#include <stdbool.h>

#include "base/file.h"
#include "base/safe_open.h"
#include "base/shell.h"

#define PLAN_BYTES_MAX (16 << 20)

static char *below(const char *directory, const char *name)
{
	return xasprintf("%s%s%s", directory,
			 *directory && strchr(directory, '\0')[-1] == '/' ? "" : "/", name);
}

static bool has(const char *directory, const char *name)
{
	AUTO_FREE char *path = below(directory, name);

	return access(path, F_OK) == 0;
}

bool path_is_run(const char *path)
{
	return has(path, "trace") || has(path, "run.json");
}

bool trial_param_is_name(const char *name)
{
	AUTO_FREE char *assignment = xasprintf("%s=", name);

	return strlen(name) <= PARAM_NAME_MAX && !strchr(name, '=') &&
	       shell_is_assignment(assignment);
}

char *path_last_part(const char *path)
{
	AUTO_FREE char *bare = xstrdup(path);

	for (size_t end = strlen(bare); end > 1 && bare[end - 1] == '/';)
		bare[--end] = '\0';
	return xstrdup(basename(bare));
}

static bool add_directory(const char *path, struct source_cases *cases)
{
	AUTO_FREE struct dirent **entries = NULL;
	int count = path_is_run(path) ? 0 : scandir(path, &entries, NULL, versionsort);
	struct strings runs = {0};

	for (int i = 0; i < count; i++) {
		AUTO_FREE char *run = below(path, entries[i]->d_name);

		if (entries[i]->d_name[0] != '.' && path_is_run(run))
			strings_add(&runs, run);
		free(entries[i]);
	}
	if (runs.count > 0)
		ARRAY_ADD(*cases, {xstrdup(path), runs, true, has(path, "../" TRIAL_PLAN_FILE)});
	return runs.count > 0;
}

json_t *sources_load_plan(const char *path)
{
	AUTO_FREE char *file = below(path, TRIAL_PLAN_FILE);
	AUTO_CLOSE int fd = safe_open(AT_FDCWD, file, O_RDONLY | O_NONBLOCK, &(uid_t){OWN_RIGHTS});
	AUTO_BUFFER struct buffer text = {0};

	if (fd < 0 || file_read_all(fd, PLAN_BYTES_MAX, &text) < 0)
		return NULL;
	return json_loadb(buffer_text(&text), text.size, 0, NULL);
}

/* The plan has the cases in the order in which they were given. */
static bool add_planned(const char *path, struct source_cases *cases)
{
	json_auto_t *plan = sources_load_plan(path);
	size_t before = cases->count;
	const char *name;
	json_t *command;

	json_object_foreach (json_object_get(plan, "cases"), name, command) {
		AUTO_FREE char *directory = below(path, name);

		cases->unrun +=
			*name == '.' || strchr(name, '/') || !add_directory(directory, cases);
	}
	return cases->count > before;
}

void sources_list(const struct strings *sources, struct source_cases *cases)
{
	for (size_t i = 0; i < sources->count; i++) {
		const char *path = sources->items[i];

		if (!add_planned(path, cases) && !add_directory(path, cases))
			strings_add(&ARRAY_ADD(*cases,
					       {xstrdup(path),
						.is_planned = has(path, "../../" TRIAL_PLAN_FILE)})
					     ->runs,
				    path);
	}
}

void sources_free(struct source_cases *cases)
{
	ARRAY_EACH (each, *cases) {
		free(each->path);
		strings_free(&each->runs);
	}
	free(cases->at);
}
