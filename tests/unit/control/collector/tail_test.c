#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/buffer.h"
#include "control/collector/tail.h"
#include "unit/unit.h"

static void gather(void *buffer, const char *name, const char *data, size_t size)
{
	(void)name;
	buffer_add(buffer, data, size);
}

static void expect_after_write(struct tail *tail, off_t offset, const char *text)
{
	AUTO_BUFFER struct buffer read = {0};

	assert_int_equal(pwrite(tail->fd, text, strlen(text), offset), strlen(text));
	tail_read(tail, gather, &read);
	assert_int_equal(read.size, strlen(text));
	assert_string_equal(buffer_text(&read), text);
}

TEST(a_tail_gives_each_byte_once_whatever_is_done_to_the_file)
{
	int fd = memfd_create("log", 0);
	struct tail tail;

	assert_int_equal(write(fd, "old\n", 4), 4);
	tail_open(&tail, fd, "log", true);
	expect_after_write(&tail, 4, "appended\n");
	expect_after_write(&tail, 0, "");
	assert_int_equal(ftruncate(fd, 0), 0);
	expect_after_write(&tail, 0, "short\n");
	assert_int_equal(ftruncate(fd, 0), 0);
	expect_after_write(&tail, 0, "written anew, and longer\n");
	assert_int_equal(ftruncate(fd, 0), 0);
	expect_after_write(&tail, 100000, "past a hole\n");
	expect_after_write(&tail, 100012, "and on\n");
	tail_close(&tail);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_tail_gives_each_byte_once_whatever_is_done_to_the_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
