/* From a file's call frame information to a rule that needs no library. */
#pragma once

#include <elfutils/libdw.h>

#include "profile/frame.h"

/* Returns false if it has nothing on the address. If not, the rule holds from `begin` to `end`. */
bool cfi_find_rule(Dwarf_CFI *cfi, uint64_t address, struct frame_rule *rule, uint64_t *begin,
		   uint64_t *end);
