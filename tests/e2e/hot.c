/*
 * hot MODE [MS]: spends known shares of its CPU time in known functions. The tests compile it, with
 * no frame pointers. SLOWER is the percentage by which `third` is made slower.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#ifndef SLOWER
#define SLOWER 0
#endif

static volatile unsigned long sink;

/* Its loop is in each function's own code, and the last step keeps a call from being a jump. */
#define SPINNER(function)                                                     \
	__attribute__((noinline)) void function(long steps);                  \
	void function(long steps)                                             \
	{                                                                     \
		unsigned long value = sink;                                   \
                                                                              \
		for (long i = 0; i < steps; i++)                              \
			value = value * value + sizeof(#function) + __LINE__; \
		sink = value;                                                 \
	}

void in_cpp(long steps) __asm__("_ZN5shape6Circle4areaEl.isra.0");
void in_rust(long steps) __asm__("_ZN4mesh5solve17h0123456789abcdefE");
void in_new_rust(long steps) __asm__("_RNvCs1234_4mesh6refine");
SPINNER(ten)
SPINNER(thirty)
SPINNER(sixty)
SPINNER(first)
SPINNER(second)
SPINNER(third)
SPINNER(in_cpp)
SPINNER(in_rust)
SPINNER(in_new_rust)

static __attribute__((noinline)) void shares(void)
{
	ten(100000);
	thirty(300000);
	sixty(600000);
	sink++;
}

static __attribute__((noinline)) void descend(int depth) // NOLINT(misc-no-recursion)
{
	volatile char frame[1024] = {0};

	if (depth > 0)
		descend(depth - 1);
	else
		ten(1000000);
	sink += (unsigned long)frame[0];
}

static void handle(int number)
{
	ten(1000000); // NOLINT(bugprone-signal-handler)
	sink += (unsigned long)number;
}

/* Code as a JIT compiler makes it: it keeps a frame pointer, and calls its second argument. */
static void call_made_code(void)
{
#if defined(__aarch64__)
	static const unsigned code[] = {0xa9bf7bfd, 0x910003fd, 0xd63f0020, 0xa8c17bfd, 0xd65f03c0};
#else
	static const unsigned char code[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd6, 0x5d, 0xc3};
#endif
	static char *made;

	if (!made) {
		made = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		memcpy(made, code, sizeof(code));
		__builtin___clear_cache(made, made + sizeof(code));
		printf("%lx %zx made; \033[2J\n", (unsigned long)made, sizeof(code));
	}
	((void (*)(long, void (*)(long)))made)(1000000, ten);
	sink++;
}

int main(int argc, char **argv)
{
	long amount = argc > 2 ? strtol(argv[2], NULL, 10) : 300;
	int mode = argc > 1 ? *argv[1] : 's';

	signal(SIGUSR1, handle);
	/* A fixed amount of work, for trials. */
	for (long i = 0; mode == 'w' && i < amount; i++) {
		first(300000);
		second(300000);
		third(3000L * (100 + SLOWER));
	}
	while (mode != 'w' && clock() < amount * (CLOCKS_PER_SEC / 1000)) {
		if (mode == 's') {
			shares();
		} else if (mode == 'n') {
			in_cpp(300000);
			in_rust(300000);
			in_new_rust(300000);
		} else if (mode == 'd') {
			descend(100);
		} else if (mode == 'h') {
			raise(SIGUSR1);
		} else {
			call_made_code();
		}
	}
	return 0;
}
