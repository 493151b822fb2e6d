/* The histograms of libbpf-tools and BCC, and bpftrace's maps. A bucket is an instance: 32-63. */
#pragma once

#include "base/map.h"
#include "parse/format.h"

/* A zeroed struct is at the start of the output. */
struct bpf_output {
	bool is_seen;
	bool has_times;
	char name[FIELD_NAME_MAX]; /* of the histogram whose rows may follow, or "" */
	char key[FIELD_NAME_MAX];  /* what it is about, such as a disk */
	struct map printed;        /* the histograms in the open record */
	int64_t printed_record;
};

/* Returns 1, 0 if the line is not of these tools, or -EINVAL if it is but can't be read. */
int bpf_output_line(struct parser *parser, struct bpf_output *state, const char *line);
void bpf_output_free(struct bpf_output *state);
