#include "net/wire/key.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"

#define IDENTITY "lockstep"
#define KEY_BYTES_LEAST 16
#define KEY_BYTES_MOST 4096
#define HOW_TO_MAKE "make one with (umask 077; head -c 32 /dev/urandom | base64 > FILE)"

struct key {
	SSL_CTX *context;
	unsigned char secret[SHA256_DIGEST_LENGTH];
};

static SSL_SESSION *make_session(SSL *ssl)
{
	static const unsigned char aes_128_gcm_sha256[] = {0x13, 0x01};
	const struct key *key = SSL_CTX_get_app_data(SSL_get_SSL_CTX(ssl));
	const SSL_CIPHER *cipher = SSL_CIPHER_find(ssl, aes_128_gcm_sha256);
	SSL_SESSION *session = SSL_SESSION_new();

	if (cipher && session &&
	    SSL_SESSION_set1_master_key(session, key->secret, sizeof(key->secret)) &&
	    SSL_SESSION_set_cipher(session, cipher) &&
	    SSL_SESSION_set_protocol_version(session, TLS1_3_VERSION))
		return session;
	SSL_SESSION_free(session);
	return NULL;
}

static int offer_key(SSL *ssl, const EVP_MD *digest, const unsigned char **identity, size_t *size,
		     SSL_SESSION **session)
{
	(void)digest;
	*identity = (const unsigned char *)IDENTITY;
	*size = strlen(IDENTITY);
	*session = make_session(ssl);
	return *session != NULL;
}

static int find_key(SSL *ssl, const unsigned char *identity, size_t size, SSL_SESSION **session)
{
	bool is_ours = size == strlen(IDENTITY) && memcmp(identity, IDENTITY, size) == 0;

	*session = is_ours ? make_session(ssl) : NULL;
	return *session != NULL;
}

static bool make_context(struct key *key)
{
	SSL_CTX *context = key->context = SSL_CTX_new(TLS_method());

	if (!context)
		return false;
	SSL_CTX_set_app_data(context, key);
	SSL_CTX_set_psk_use_session_callback(context, offer_key);
	SSL_CTX_set_psk_find_session_callback(context, find_key);
	SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
	return SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) &&
	       SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256") &&
	       SSL_CTX_set_num_tickets(context, 0);
}

static int read_secret(const char *path, unsigned char *secret)
{
	AUTO_BUFFER struct buffer text = {0};
	int error = file_read(AT_FDCWD, path, KEY_BYTES_MOST, &text);
	size_t size = text.size;
	struct stat status;

	if (error == -EFBIG)
		return log_fail(error, "the key %s has over %d bytes; " HOW_TO_MAKE, path,
				KEY_BYTES_MOST);
	if (error < 0)
		return log_fail(error, "can't read the key %s: %s", path, strerror(-error));
	/* A copy that an editor gave another line ending is still the same key. */
	while (size > 0 && isspace((unsigned char)text.data[size - 1]))
		size--;
	if (size < KEY_BYTES_LEAST)
		return log_fail(
			-EINVAL,
			"the key %s is too short to be safe: it needs %d bytes; " HOW_TO_MAKE, path,
			KEY_BYTES_LEAST);
	if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && (status.st_mode & S_IROTH))
		log_line("every user can read the key %s; use chmod 600", path);
	SHA256((const unsigned char *)text.data, size, secret);
	explicit_bzero(text.data, text.size);
	return 0;
}

int key_load(const char *path, struct key **out)
{
	struct key *key;
	int error;

	*out = NULL;
	if (!path)
		return 0;
	/* A thread that is stuck in a name look-up may outlive main(). */
	OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, NULL);
	key = xcalloc(1, sizeof(*key));
	error = read_secret(path, key->secret);
	if (error == 0 && !make_context(key))
		error = log_fail(-ENOTSUP, "this system's OpenSSL does not allow TLS 1.3, which "
					   "--key needs; check its openssl.cnf");
	if (error < 0)
		key_free(key);
	else
		*out = key;
	return error;
}

void key_free(struct key *key)
{
	if (!key)
		return;
	SSL_CTX_free(key->context);
	explicit_bzero(key->secret, sizeof(key->secret));
	free(key);
}

SSL *key_start_session(const struct key *key, bool is_server)
{
	SSL *ssl = SSL_new(key->context);

	if (!ssl)
		return NULL;
	SSL_set_bio(ssl, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
	if (is_server) {
		SSL_set_accept_state(ssl);
	} else {
		/* Nothing is trusted, so a server that shows a certificate instead is refused. */
		SSL_set_verify(ssl, SSL_VERIFY_PEER, NULL);
		SSL_set_connect_state(ssl);
	}
	return ssl;
}
