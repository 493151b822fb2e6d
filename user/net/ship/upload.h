/* The receiver's side of one connection. It waits for the sender and for the disk. */
#pragma once

#include "net/ship/quota.h"
#include "net/wire/link.h"

struct upload {
	struct link *link;
	const char *peer;
	int directory;
	const char *directory_name;
	struct quota *quota;
	int64_t idle_ns;
	/* Waits until no other connection writes the run. False if this one must give way. */
	bool (*claim)(void *context, const char *name);
	void *context;

	/* The results. */
	bool is_admitted;  /* it named a run; how that went has been logged */
	bool is_complete;  /* it brought the end of its run */
	char refusal[256]; /* if it was not admitted */
};

void upload_serve(struct upload *upload);
