#include "dataset/devices.h"

#include <fnmatch.h>

#include "base/text.h"
#include "quantity/quantity.h"

#define WHOLE_DISKS                                                                                \
	"[shv]d*[a-z]|xvd*[a-z]|dasd*[a-z]|nvme*n[0-9]|nvme*n[0-9][0-9]|nvme*n[0-9][0-9][0-9]|"    \
	"mmcblk[0-9]|[rn]bd[0-9]|[rn]bd[0-9][0-9]|[rn]bd[0-9][0-9][0-9]|pmem[0-9]|pmem[0-9][0-9]|" \
	"pmem*s"
#define STACKED_LINKS                                                                             \
	"lo|veth*|*br*|docker*|podman*|bond*|team*|tun*|tap*|*vtap*|wg*|tailscale*|zt*|*vlan*|*%" \
	"2E*|vnet*|cni*|cali*|"                                                                   \
	"lxc*|cilium*|flannel*|weave*|kube*|azv*|gke*|vxlan*|genev*|gre*|ovs*|fw[lp][nr]*|ifb*|"  \
	"dummy*|ppp*|ip6*|sit*"

static bool has_match(const struct strings *names, const char *glob)
{
	for (size_t i = 0; i < names->count; i++)
		if (fnmatch(glob, names->items[i], 0) == 0)
			return true;
	return false;
}

/* Each path to a multipath disk counts its requests. Only since Linux 6.2 does the disk do so too.
 */
static bool has_paths(const char *name, const struct strings *others)
{
	const char *space =
		text_starts_with(name, "nvme") && !strchr(name, 'c') ? strrchr(name, 'n') : name;
	AUTO_FREE char *paths = xasprintf("%.*sc*%s", (int)(space - name), name, space);

	return space > name && has_match(others, paths);
}

/* On Azure, what passes through a card's virtual function is counted at eth0 too. */
static bool is_link(const char *name, const struct strings *others)
{
	return !field_is_among(STACKED_LINKS, "", name) &&
	       !(fnmatch("enP*s[0-9]*", name, 0) == 0 && !strchr(name, 'p') &&
		 has_match(others, "eth[0-9]*"));
}

/* A container has no card, so there a virtual interface counts. */
static bool has_kind(json_t *recorded, const char *wanted)
{
	const char *name;
	json_t *kind;

	json_object_foreach (recorded, name, kind)
		if (strcmp(json_string_value(kind) ?: "", wanted) == 0)
			return true;
	return false;
}

bool device_counts_once(const struct host *host, enum device_class class, const char *name,
			const struct strings *others)
{
	json_t *recorded = json_object_get(json_object_get(host->manifest, "devices"),
					   class == DEVICES_DISKS ? "block" : "net");
	AUTO_FREE char *plain = xstrdup(name);
	const char *kind;

	/* A dot is encoded in a column's name. */
	for (char *dot; (dot = strstr(plain, "%2E"));
	     memmove(dot + 1, dot + 3, strlen(dot + 3) + 1))
		*dot = '.';
	kind = member_text(recorded, plain);
	if (class == DEVICES_ANY)
		return true;
	if (class == DEVICES_LINKS && strcmp(kind, "virtual") == 0)
		return !has_kind(recorded, "link") && is_link(name, others);
	if (class == DEVICES_LINKS)
		return *kind ? strcmp(kind, "link") == 0 : is_link(name, others);
	return !has_paths(name, others) &&
	       (*kind ? strcmp(kind, "disk") == 0 : field_is_among(WHOLE_DISKS, "", name));
}

static double first_value(const struct host_collector *collector, const char *name)
{
	AUTO_FREE char *path = xasprintf("%s.%s", collector->name, name);
	const struct column *column = host_find_column(collector->host, path);
	double value = NAN;

	if (column)
		values_read(&column->values, column->values.first, 1, &value);
	return value;
}

/* NAN if the host doesn't tell. */
static double told_page_bytes(const struct host *host)
{
	double bytes = member_number(host->manifest, "page_bytes");

	ARRAY_EACH (each, host->collectors) {
		double ratio = 1024 * first_value(*each, "meminfo.MemFree") /
			       first_value(*each, "vmstat.nr_free_pages");

		bytes = bytes > 0         ? bytes
			: isfinite(ratio) ? exp2(round(log2(ratio)))
					  : fmax(first_value(*each, "MEM.page_size"),
						 first_value(*each, "PAG.page_size"));
	}
	return bytes > 0 ? bytes : NAN;
}

double host_page_bytes(const struct host *host)
{
	double bytes = told_page_bytes(host);

	if (!isnan(bytes) ||
	    word_in(member_text(host->manifest, "machine"), " aarch64 ppc64 ppc64le "))
		return bytes;
	return 4096;
}

void log_tell_page_size(struct host *host)
{
	bool has_swapped = false;

	ARRAY_EACH (column, host->columns) {
		AUTO_FREE double *values = strstr((*column)->path, "pswp")
						   ? values_copy(&(*column)->values, host->rows)
						   : NULL;

		for (size_t row = 0; values && row < host->rows; row++)
			has_swapped |= values[row] > 0;
	}
	if (has_swapped && isnan(told_page_bytes(host)))
		omissions_say(
			&host->omissions, OMISSION_NOTE, "",
			"the log counts swapping in pages, and does not give their size; it is "
			"taken as 4 KiB, so with larger ones the measure `swapping` is too low");
}
