#include "control/fetch/http.h"

#include <errno.h>

#define NO_LIBCURL "so it can't scrape; use 'poll:curl -s URL', which gets the same parser"

#if __has_include(<curl/curl.h>)

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/safe_open.h"
#include "base/text.h"

#define SECRET_BYTES_MAX 65536
#define WAIT_MS 10000

#define FUNCTIONS(each)                                                                            \
	each(global_init) each(easy_init) each(easy_setopt) each(easy_getinfo) each(easy_strerror) \
		each(easy_cleanup) each(multi_init) each(multi_add_handle)                         \
			each(multi_remove_handle) each(multi_perform) each(multi_poll)             \
				each(multi_wakeup) each(multi_info_read) each(multi_cleanup)
#define DECLARE(name) __typeof__(curl_##name) *name; /* NOLINT(bugprone-macro-parentheses) */
#define FIND(name) &&(curl.name = dlsym(library, "curl_" #name))

static struct {
	FUNCTIONS(DECLARE)
} curl;

struct http {
	const struct http_options *options;
	CURL *request;
	CURLM *connections;
	atomic_bool is_cancelled;
	char error[CURL_ERROR_SIZE];
	struct buffer *out;
	size_t room;
};

/* A static program has no loader of its own, and another glibc's would crash it. */
static bool load(struct buffer *why)
{
	void *library = getauxval(AT_BASE) ? dlopen("libcurl.so.4", RTLD_NOW) : NULL;

	if (library FUNCTIONS(FIND) && curl.global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK)
		return true;
	buffer_printf(why, "%s, " NO_LIBCURL,
		      getauxval(AT_BASE) ? "lockstep finds no libcurl of version 7.68 or later"
					 : "this static build has no libcurl");
	return false;
}

static size_t take_body(const char *data, size_t size, size_t count, void *context)
{
	struct http *http = context;

	if (size * count > http->room)
		return 0;
	http->room -= size * count;
	buffer_add(http->out, data, size * count);
	return size * count;
}

/*
 * Returns the file's one line, trimmed. It is read for each request, since a token may be renewed.
 */
static char *read_secret(const char *path, struct buffer *why)
{
	AUTO_CLOSE int fd = safe_open(AT_FDCWD, path, O_RDONLY | O_NONBLOCK, &(uid_t){OWN_RIGHTS});
	AUTO_BUFFER struct buffer content = {0};
	int error = fd < 0 ? fd : file_read_all(fd, SECRET_BYTES_MAX, &content);
	AUTO_FREE char *text = xstrdup(buffer_text(&content));
	char *secret = text_trim(text + (text_starts_with(text, "\xef\xbb\xbf") ? 3 : 0));

	if (error < 0)
		buffer_printf(why, "can't read %s: %s", path, strerror(-error));
	else if (!*secret || strpbrk(secret, "\r\n") ||
		 strlen(buffer_text(&content)) != content.size)
		buffer_printf(why, "%s must hold one line of plain text", path);
	else
		return xstrdup(secret);
	return NULL;
}

static int set_credentials(struct http *http, struct buffer *why)
{
	const struct http_options *options = http->options;
	const char *path = options->token_file ?: options->password_file;
	AUTO_FREE char *secret = path ? read_secret(path, why) : NULL;

	if (!secret)
		return path ? -EACCES : 0;
	if (!options->token_file && !strchr(secret, ':')) {
		buffer_printf(why, "%s must hold USER:PASSWORD", path);
		return -EACCES;
	}
	curl.easy_setopt(http->request,
			 options->token_file ? CURLOPT_XOAUTH2_BEARER : CURLOPT_USERPWD, secret);
	curl.easy_setopt(http->request, CURLOPT_HTTPAUTH,
			 options->token_file ? CURLAUTH_BEARER : CURLAUTH_BASIC);
	return 0;
}

static void configure(struct http *http)
{
	CURL *request = http->request;

	curl.easy_setopt(request, CURLOPT_ERRORBUFFER, http->error);
	curl.easy_setopt(request, CURLOPT_WRITEFUNCTION, take_body);
	curl.easy_setopt(request, CURLOPT_WRITEDATA, http);
	curl.easy_setopt(request, CURLOPT_NOSIGNAL, 1L);
	curl.easy_setopt(request, CURLOPT_USERAGENT, "lockstep/" LOCKSTEP_VERSION);
	/* A proxy would add its delay, and might answer from its cache. */
	curl.easy_setopt(request, CURLOPT_PROXY, "");
	curl.easy_setopt(request, CURLOPT_MAXAGE_CONN, 2L * 86400);
	curl.easy_setopt(request, CURLOPT_SSL_VERIFYPEER, http->options->insecure ? 0L : 1L);
	curl.easy_setopt(request, CURLOPT_SSL_VERIFYHOST, http->options->insecure ? 0L : 2L);
	if (http->options->ca_file)
		curl.easy_setopt(request, CURLOPT_CAINFO, http->options->ca_file);
}

struct http *http_new(const struct http_options *options, struct buffer *why)
{
	struct http *http;

	if (!load(why))
		return NULL;
	http = xcalloc(1, sizeof(*http));
	http->options = options;
	http->request = curl.easy_init();
	http->connections = curl.multi_init();
	if (!http->request || !http->connections)
		abort();
	configure(http);
	if (options->ca_file && access(options->ca_file, R_OK) < 0)
		buffer_printf(why, "can't read %s: %s", options->ca_file, strerror(errno));
	else if (set_credentials(http, why) == 0)
		return http;
	http_free(http);
	return NULL;
}

void http_free(struct http *http)
{
	if (!http)
		return;
	curl.easy_cleanup(http->request);
	curl.multi_cleanup(http->connections);
	free(http);
}

static CURLcode perform(struct http *http)
{
	const CURLMsg *done = NULL;
	CURLcode result;
	int count;

	curl.multi_add_handle(http->connections, http->request);
	while (!http->is_cancelled && curl.multi_perform(http->connections, &count) == CURLM_OK &&
	       !(done = curl.multi_info_read(http->connections, &count)))
		curl.multi_poll(http->connections, NULL, 0, WAIT_MS, NULL);
	result = done ? done->data.result : CURLE_OPERATION_TIMEDOUT;
	curl.multi_remove_handle(http->connections, http->request);
	return result;
}

int http_get(struct http *http, const char *url, struct buffer *out, struct buffer *why)
{
	int error = set_credentials(http, why);
	long status = 0;
	CURLcode result;

	if (error < 0)
		return error;
	http->out = out;
	http->room = (size_t)http->options->reply_bytes_max;
	*http->error = '\0';
	curl.easy_setopt(http->request, CURLOPT_URL, url);
	result = perform(http);
	curl.easy_getinfo(http->request, CURLINFO_RESPONSE_CODE, &status);
	if (result == CURLE_WRITE_ERROR)
		buffer_printf(why, "the reply is longer than max-reply, %lld bytes",
			      (long long)http->options->reply_bytes_max);
	else if (result != CURLE_OK)
		buffer_add_text(why, *http->error ? http->error : curl.easy_strerror(result));
	else if (status / 100 != 2)
		buffer_printf(why, "the server answers with status %ld%s", status,
			      status == 401 || status == 403 ? "; see password-file and token-file"
			      : status / 100 == 3            ? "; give the URL that it redirects to"
							     : "");
	else
		return 0;
	return status == 404 ? -ENOENT : -EIO;
}

void http_set_cancelled(struct http *http, bool cancelled)
{
	http->is_cancelled = cancelled;
	if (cancelled)
		curl.multi_wakeup(http->connections);
}

#else

struct http *http_new(const struct http_options *options, struct buffer *why)
{
	(void)options;
	buffer_add_text(why, "this build has no libcurl, " NO_LIBCURL);
	return NULL;
}

void http_free(struct http *http)
{
	(void)http;
}

int http_get(struct http *http, const char *url, struct buffer *out, struct buffer *why)
{
	(void)http, (void)url, (void)out, (void)why;
	return -ENOTSUP;
}

void http_set_cancelled(struct http *http, bool cancelled)
{
	(void)http, (void)cancelled;
}

#endif
