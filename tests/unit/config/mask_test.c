#include "config/mask.h"

#include "base/memory.h"
#include "base/number.h"
#include "unit/unit.h"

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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(passwords_are_masked_and_nothing_else_is),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
