/* Blocks of bytes in time order, in memory or in a file, each with a checksum. Logs nothing. */
#pragma once

#include "base/buffer.h"
#include "source/moment.h"

struct shelf;

/* Takes over an empty file; with -1, the blocks stay in memory. */
struct shelf *shelf_new(int fd);
/* In a file that has no name, or in memory if there can be none. */
struct shelf *shelf_new_temporary(void);
void shelf_free(struct shelf *shelf);
/* A block that the file can't take stays in memory. `start` goes back on neither clock. */
void shelf_add(struct shelf *shelf, struct moment start, const struct buffer *bytes);
void shelf_drop_first(struct shelf *shelf);
size_t shelf_count(const struct shelf *shelf);
size_t shelf_bytes(const struct shelf *shelf);
struct moment shelf_start(const struct shelf *shelf, size_t index);
/* The last block that does not start after `when`, or else the first. */
size_t shelf_find(const struct shelf *shelf, struct when when);
/* Replaces the bytes in `out`. -EBADMSG if they are not those that were added. */
int shelf_read(const struct shelf *shelf, size_t index, struct buffer *out);

/* Ends the file with its table of blocks, the key that it is good for, and a note. */
int shelf_seal(struct shelf *shelf, const struct buffer *key, const struct buffer *note);
/* Takes over a file. NULL unless it is sealed, with this very key. */
struct shelf *shelf_unseal(int fd, const struct buffer *key, struct buffer *note);
