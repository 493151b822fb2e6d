/* Linked only into the static binary. */
#include <nss.h>

/*
 * A static glibc still loads the modules that /etc/nsswitch.conf names, and crashes if they are
 * another release's. These two are built in.
 */
static void __attribute__((constructor)) use_built_in_name_services(void)
{
	__nss_configure_lookup("passwd", "files");
	__nss_configure_lookup("group", "files");
	__nss_configure_lookup("initgroups", "files");
	__nss_configure_lookup("services", "files");
	__nss_configure_lookup("hosts", "files dns");
}
