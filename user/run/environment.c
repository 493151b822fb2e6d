#include "run/environment.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/auxv.h>

#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/proc.h"
#include "base/shell.h"
#include "base/text.h"
#include "base/user.h"

/* More than Linux lets a process's arguments and environment have together. */
#define WORDS_BYTES_MAX (16 << 20)

static char **find(const struct strings *environment, const char *name, size_t length)
{
	for (size_t i = 0; i < environment->count; i++)
		if (strncmp(environment->items[i], name, length) == 0 &&
		    environment->items[i][length] == '=')
			return &environment->items[i];
	return NULL;
}

const char *environment_get(const struct strings *environment, const char *name)
{
	char **found = find(environment, name, strlen(name));

	return found ? *found + strlen(name) + 1 : NULL;
}

void environment_put(struct strings *environment, const char *assignment)
{
	char **found = find(environment, assignment, strcspn(assignment, "="));

	if (!found) {
		strings_add(environment, assignment);
		return;
	}
	free(*found);
	*found = xstrdup(assignment);
}

void environment_put_own(struct strings *environment)
{
	for (char **each = environ; each && *each; each++)
		if (text_starts_with(*each, "LOCKSTEP_"))
			environment_put(environment, *each);
}

void environment_use(const struct strings *environment)
{
	static char **copy;

	free(copy);
	environ = copy = xcalloc(environment->count + 1, sizeof(*copy));
	for (size_t i = 0; i < environment->count; i++)
		copy[i] = environment->items[i];
}

static void add_words(const char *at, const char *end, struct strings *out)
{
	for (; at < end; at += strlen(at) + 1)
		strings_add(out, at);
}

/* Returns their size in bytes, or a negative errno. */
static ssize_t read_words(pid_t pid, const char *file, struct strings *out)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/%s", pid, file);
	AUTO_BUFFER struct buffer text = {0};
	int error = file_read(AT_FDCWD, path, WORDS_BYTES_MAX, &text);

	add_words(buffer_text(&text), buffer_text(&text) + text.size, out);
	return error < 0 ? error : (ssize_t)text.size;
}

/* A script that ends with `exec lockstep` has sudo for its parent too, but set its own variables.
 */
static bool ends_with_command(const struct strings *sudo, const struct strings *own)
{
	char *const *tail = sudo->items + sudo->count - own->count;

	if (own->count == 0 || sudo->count <= own->count ||
	    strcmp(basename(tail[0]), basename(own->items[0])) != 0)
		return false;
	for (size_t i = 1; i < own->count; i++)
		if (strcmp(tail[i], own->items[i]) != 0)
			return false;
	return true;
}

static bool is_in_effect(const char *assignment)
{
	for (char **each = environ; *each; each++)
		if (strcmp(*each, assignment) == 0)
			return true;
	return false;
}

/* `sudo VAR=x lockstep` and `sudo env VAR=x lockstep` both set a variable on top. */
static void read_sudos(const struct strings *own, struct strings *out)
{
	AUTO_STRINGS struct strings words = {0};
	pid_t parent = getppid();
	struct proc_stat stat;
	ssize_t size;

	if (proc_stat(parent, &stat) < 0 || !text_starts_with(stat.name, "sudo") ||
	    read_words(parent, "cmdline", &words) < 0 || !ends_with_command(&words, own))
		return;
	size = read_words(parent, "environ", out);
	if (size < 0)
		log_line("can't read the environment in which sudo was called: %s; a workload gets "
			 "sudo's own, with its PATH",
			 strerror((int)-size));
	for (size_t i = 1; size >= 0 && i + own->count < words.count; i++)
		if (shell_is_assignment(words.items[i]) && is_in_effect(words.items[i]))
			environment_put(out, words.items[i]);
}

uid_t environment_of_caller(struct strings *out)
{
	AUTO_STRINGS struct strings own = {0};
	ssize_t size = read_words(getpid(), "cmdline", &own);
	struct user caller = {.uid = getuid()};
	uid_t uid;

	/*
	 * In a program with file capabilities, glibc takes LD_LIBRARY_PATH, TMPDIR and others out
	 * of `environ`. The kernel's copy lies between the arguments and the program's path.
	 */
	if (user_behind_sudo(&caller))
		read_sudos(&own, out);
	else if (getauxval(AT_SECURE) && getuid() == geteuid() && size > 0)
		// NOLINTNEXTLINE(performance-no-int-to-ptr): getauxval() gives addresses as numbers
		add_words(program_invocation_name + size, (const char *)getauxval(AT_EXECFN), out);
	uid = caller.uid;
	user_free(&caller);
	return uid;
}
