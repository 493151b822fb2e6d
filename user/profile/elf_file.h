/* Reads a program or a library. The file may be anyone's, so only the helper calls this. */
#pragma once

#include "profile/frame.h"

struct elf_file;

/* Takes over the descriptor. NULL if it is no ELF file. */
struct elf_file *elf_file_open(int fd);
/* In hexadecimal; "" if it has none. */
void elf_file_build_id(const struct elf_file *file, char id[static 2 * BUILD_ID_BYTES + 1]);
/* Takes over a separate file with its symbols, which is used if it has the same build id. */
void elf_file_add_debug(struct elf_file *file, int fd);
void elf_file_describe(struct elf_file *file, uint64_t offset, struct code_facts *facts);
void elf_file_close(struct elf_file *file);
