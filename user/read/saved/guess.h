/* For the message about a log that gave nothing: which preset would have read it. */
#pragma once

#include "base/buffer.h"
#include "preset/preset.h"

/* The preset other than `tried` that understands most of `text`, a log's start; or NULL. */
const struct preset *guess_preset(const struct buffer *text, const struct preset *tried);
