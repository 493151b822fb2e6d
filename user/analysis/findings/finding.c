#include "analysis/findings/finding.h"

#include "dataset/phases.h"
#include "quantity/quantity.h"

/* A finding that holds for less of its phase says so. */
#define SHARE_UNSAID 0.9

struct finding finding_start(const struct dataset *dataset, const struct host *host, int phase,
			     const char *id, const char *what)
{
	const struct extent *extent = phase_extent(host, phase);

	return (struct finding){
		host,
		id,
		phase_name(dataset, host, phase),
		what,
		.share = 1,
		.stretch = {extent->at[0].begin_ns, extent->at[extent->count - 1].end_ns}};
}

void finding_add_evidence(struct dataset *dataset, struct finding *finding,
			  struct evidence evidence)
{
	struct buffer text = {0};

	if (!isfinite(evidence.value))
		return;
	buffer_printf(&text, "%s %s", evidence.label, quantity(evidence.value, evidence.unit).text);
	if (evidence.instance)
		buffer_printf(&text, " (%s)", evidence.instance);
	if (evidence.has_usual)
		buffer_printf(&text, " against %s", quantity(evidence.usual, evidence.unit).text);
	evidence.text = dataset_keep(dataset, buffer_take(&text));
	evidence.column = KEPT_TEXT(dataset, "%s", evidence.column);
	evidence.unit = KEPT_TEXT(dataset, "%s", evidence.unit);
	evidence.label = NULL;
	ARRAY_ADD(finding->evidence, evidence);
}

void findings_add(struct dataset *dataset, struct findings *findings, struct finding finding)
{
	struct buffer text = {0};

	buffer_add_text(&text, finding.what);
	if (finding.share < SHARE_UNSAID)
		buffer_printf(&text, ", seen in %.0f%% of the rows", fmax(100 * finding.share, 1));
	ARRAY_EACH (evidence, finding.evidence)
		buffer_printf(&text, "%s%s", evidence == finding.evidence.at ? ": " : "; ",
			      evidence->text);
	finding.text = dataset_keep(dataset, buffer_take(&text));
	dataset_keep(dataset, finding.evidence.at);
	ARRAY_ADD(*findings, finding);
}
