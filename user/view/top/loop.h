/* `top` on the terminal, until the user quits. */
#pragma once

#include "view/top/keys.h"

/* Logs why it fails. What is logged meanwhile is shown at the bottom, and again at the end. */
int top_run(struct session *session);
