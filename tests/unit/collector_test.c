#include <string.h>
#include <sys/mman.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/number.h"
#include "collector/tail.h"
#include "config/mask.h"
#include "unit.h"

TEST(passwords_are_masked_and_nothing_else_is)
{
	static const char *const cases[][2] = {
		{"ipmitool -H bmc -U a -P secret sdr", "ipmitool -H bmc -U a -P XXXXXX sdr"},
		{"ipmitool -Psecret -y 0a1b sdr", "ipmitool -PXXXXXX -y XXXXXX sdr"},
		{"/usr/bin/ipmitool -P 'two words; and|more' sdr",
		 "/usr/bin/ipmitool -P XXXXXX sdr"},
		{"ipmitool -P a\\ b sdr | grep -P x", "ipmitool -P XXXXXX sdr | grep -P x"},
		{"while :; do ipmitool -P a sdr; ipmitool -P b sdr; done",
		 "while :; do ipmitool -P XXXXXX sdr; ipmitool -P XXXXXX sdr; done"},
		{"ssh node 'ipmitool -P secret sdr'", "ssh node 'ipmitool -P XXXXXX sdr'"},
		{"IPMI_PASSWORD=secret ipmitool -E sdr", "IPMI_PASSWORD=XXXXXX ipmitool -E sdr"},
		{"env 'DB_PASS=a b' tool", "env 'DB_PASS=XXXXXX' tool"},
		{"tool --password secret --api-key=abc 1",
		 "tool --password XXXXXX --api-key=XXXXXX 1"},
		{"curl -sku root:secret https://bmc/x", "curl -sku root:XXXXXX https://bmc/x"},
		{"curl https://root:secret@bmc:443/x?token=abc&n=1",
		 "curl https://root:XXXXXX@bmc:443/x?token=XXXXXX&n=1"},
		{"curl -H 'Authorization: Bearer abc' x",
		 "curl -H 'Authorization: Bearer XXXXXX' x"},
		{"mysqladmin -psecret status", "mysqladmin -pXXXXXX status"},
		{"sshpass -p secret ssh node", "sshpass -p XXXXXX ssh node"},
		{"mpstat -P ALL 1", "mpstat -P ALL 1"},
		{"pidstat -p 12 1", "pidstat -p 12 1"},
		{"curl http://localhost:9100/metrics", "curl http://localhost:9100/metrics"},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_FREE char *masked = mask_line(cases[i][0]);

		assert_string_equal(masked, cases[i][1]);
	}
}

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
		cmocka_unit_test(passwords_are_masked_and_nothing_else_is),
		cmocka_unit_test(a_tail_gives_each_byte_once_whatever_is_done_to_the_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
