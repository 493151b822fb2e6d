#include "run/trials/depends.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/shell.h"
#include "run/inheritance.h"

#define VARIABLE_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define LISTING_BYTES_MAX (1 << 20)

static bool has_changed(const char *path, int64_t since_ns)
{
	struct stat about;

	return path && stat(path, &about) == 0 && S_ISREG(about.st_mode) && about.st_size > 0 &&
	       clock_ns_of(about.st_ctim) > since_ns;
}

/* As the user's own ldd lists them, with what the line sets for the loader before `words[at]`. */
static void list_libraries(const char *program, const struct strings *words, size_t at,
			   const struct user *user, struct buffer *listing)
{
	int ends[2];
	pid_t child;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return;
	child = fork();
	if (child == 0) {
		if (inheritance_restore(user) < 0)
			_exit(1);
		for (size_t i = 0; i < at; i++)
			if (strncmp(words->items[i], "LD_", 3) == 0)
				putenv(words->items[i]);
		dup2(ends[1], STDOUT_FILENO);
		dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
		execlp("ldd", "ldd", "--", program, NULL);
		_exit(1);
	}
	close(ends[1]);
	file_read_all(ends[0], LISTING_BYTES_MAX, listing);
	close(ends[0]);
	if (child > 0)
		waitpid(child, NULL, 0);
}

/* A line is "\tNAME => PATH (0x...)", or for a library that is given by its path, "\tPATH (0x...)".
 */
static char *find_changed_library(struct buffer *listing, int64_t since_ns)
{
	for (char *rest = listing->data, *line; (line = strsep(&rest, "\n"));) {
		char *arrow = strstr(line, " => "), *end = strrchr(line, '(');
		char *path = arrow ? arrow + strlen(" => ") : line + strspn(line, "\t");

		if (!end || end <= path)
			continue;
		end[-1] = '\0';
		if (has_changed(path, since_ns))
			return xstrdup(path);
	}
	return NULL;
}

char *depends_find_changed(const char *line, const struct user *user, int64_t since_ns)
{
	AUTO_STRINGS struct strings words = {0};
	char *changed = NULL;

	shell_split(line ?: "", &words);
	for (size_t i = 0; i < words.count && !changed; i++) {
		AUTO_FREE char *program = inheritance_which(user, words.items[i]);
		AUTO_BUFFER struct buffer listing = {0};

		if (i > 0 && strcmp(words.items[i - 1], ">") == 0)
			continue;
		if (has_changed(words.items[i], since_ns) || has_changed(program, since_ns))
			return xstrdup(words.items[i]);
		if (program)
			list_libraries(program, &words, i, user, &listing);
		changed = find_changed_library(&listing, since_ns);
	}
	return changed;
}

static void add_variable(const char *name, const struct user *user, struct strings *variables)
{
	const char *value = inheritance_variable(user, name);

	if (value)
		strings_adopt(variables, xasprintf("%s=%s", name, value));
}

void depends_add_variables(const char *line, const struct user *user, struct strings *variables)
{
	add_variable("LD_PRELOAD", user, variables);
	add_variable("LD_LIBRARY_PATH", user, variables);
	for (const char *at = line; at && (at = strchr(at, '$'));) {
		AUTO_FREE char *name = NULL;

		at += 1 + (at[1] == '{');
		name = xstrndup(at, strspn(at, VARIABLE_LETTERS));
		add_variable(name, user, variables);
	}
}
