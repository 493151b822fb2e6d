/* Keeps the timing thread from waiting for a page, which may have to come from a disk. */
#pragma once

/*
 * Reads in and locks the timing thread's code, and locks other pages as they are used. Warns if it
 * can't.
 */
void memory_lock(void);
/* The same for the stack of a thread that began later, as deep as the timing thread goes. */
void memory_lock_stack(void);
