/* Puts files into the program, as one text. */
#pragma once

#define EMBEDDED_FILE(path) ".incbin \"" path "\"\n.byte 10\n"

/* The symbol is global, since link-time optimization may put its users in another object. */
#define EMBED(name, files)                                                                      \
	__asm__(".pushsection .rodata\n.globl " #name "\n.hidden " #name "\n" #name ":\n" files \
		".byte 0\n.popsection");                                                        \
	extern const char(name)[] __attribute__((visibility("hidden")))
