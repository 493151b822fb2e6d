#include "profile/demangle.h"

#include <libiberty/demangle.h>
#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"

static void append(const char *text, size_t size, void *context)
{
	char *name = context;
	size_t length = strlen(name), room = FUNCTION_NAME_BYTES - 1 - length;

	*(char *)mempcpy(name + length, text, size < room ? size : room) = '\0';
}

size_t plain_length(const char *symbol)
{
	static const char *const suffixes[] = {".constprop.", ".isra.", ".part.",   ".cold",
					       ".lto_priv.",  ".llvm.", ".__uniq.", "@"};
	const char *at = symbol;

	for (; *(at += strcspn(at, ".@\t\n")) && *at != '\t' && *at != '\n'; at++)
		for (size_t i = 0; i < COUNT_OF(suffixes) && at > symbol; i++)
			if (text_starts_with(at, suffixes[i]) &&
			    (strcmp(suffixes[i], ".cold") != 0 ||
			     strchr(".\t\n", at[strlen(".cold")])))
				return (size_t)(at - symbol);
	return (size_t)(at - symbol);
}

void demangle(const char *symbol, char name[static FUNCTION_NAME_BYTES])
{
	AUTO_FREE char *plain = xstrndup(symbol, plain_length(symbol));

	/* Rust's older names are also valid as C++, where they would keep their hashes. */
	*name = '\0';
	if (rust_demangle_callback(plain, DMGL_NO_OPTS, append, name))
		return;
	*name = '\0';
	if (cplus_demangle_v3_callback(plain, DMGL_NO_OPTS, append, name))
		return;
	*name = '\0';
	append(plain, strlen(plain), name);
}
