/* What the page opens with: what was run, what it cost, what held it back, and how far to trust that. */

const FINDINGS_SHOWN = 4, DOUBTS_IN_SENTENCE = 2, SENSORS_SHOWN = 2, RESULTS_SHOWN = 2;

function aboutGroup(group) {
	const {summary, origin_ms: origin} = group.runs[0], command = group.answer.workload?.command;
	const tools = new Set(group.runs.flatMap(run => run.tracks.slice(1).map(track => track.name)));
	const machine = group.runs.length > 1 ? counted(group.runs.length, 'host') :
		joined([summary.host, summary.cpus && counted(summary.cpus, 'CPU'),
			summary.kernel && `Linux ${summary.kernel}`], ', ');

	return element('div',
		command && element('p.command', {title: command}, badge(group), element('code', command)),
		element('p.soft', !command && badge(group), joined([
			report.isCompared && group.name,
			group.trials.length > 1 && counted(group.trials.length, 'trial'),
			origin > 0 && showDate(origin + (group.first + group.period) * 1000),
			report.isSaved ? 'a log saved without lockstep' : machine,
			`sampled every ${showDuration(group.period)} by ${[...tools].join(', ')}`], ' · ')));
}

function showLimits() {
	const {from, to, columns} = report.part;
	const times = joined([from && `from ${from}`, to && `up to ${to}`], ' ');
	const limits = joined([times && `the rows ${times}`, columns.length && `the columns ${columns.join(', ')}`],
		', and ');

	byId('part').hidden = !limits;
	byId('part').append(element('b', 'This is only a part of the run: '), limits,
		'. Findings are of this part. ',
		report.groups[0].answer.workload ? 'The workload’s time, memory and disk figures are of the whole.' :
			'');
}

/* What a group cost: {column, title, value, unit, note, isPartial}. The comparison knows it by `column`. */
function costsOf(group) {
	const {workload: cost, results} = group.answer, sensors = sensorsOf(group);
	const goalFirst = sortedBy(results.filter(each => each.unit || each.column === report.goal.column),
		each => Number(each.column === report.goal.column), 1);
	const joules = ({name, id, stats}) => ({column: id + ':joules', title: 'Energy', unit: 'J',
		note: cost ? name + ', while the workload ran' : name,
		value: cost ? stats.work?.joules ?? cost.joules[id] : stats.all?.joules,
		isPartial: cost ? stats.work?.partial ?? cost.incomplete.includes(id) : stats.all?.partial});

	return [
		...group.runs.length > 1 ? [] : goalFirst.slice(0, RESULTS_SHOWN).map(each =>
			({...each, title: each.column, note: columnsNamed(each.column)[0]?.about})),
		...!cost ? [{column: 'duration', title: 'Duration', value: group.last - group.first, unit: 's'}] : [
			{column: 'wall_s', title: 'Wall time', unit: 's',
				note: group.runs.length > 1 && 'on the slowest host'},
			{column: 'cpu_s', title: 'CPU time', unit: 's', note: report.isCompared ? '' :
				`${showDuration(cost.user_s)} user, ${showDuration(cost.system_s)} system`},
			{column: 'max_rss_bytes', title: 'Peak memory', unit: 'B',
				note: (cost.max_rss_is_bound ? 'at most, in' : 'in') + ' the largest process'},
			{column: 'read_bytes', title: 'Read from disk', unit: 'B'},
			{column: 'write_bytes', title: 'Written to disk', unit: 'B'},
		].map(each => ({...each, value: cost[each.column]})),
		...sensors.slice(0, group.sums.length ? 1 : SENSORS_SHOWN).map(joules),
	].filter(each => Number.isFinite(each.value));
}

/* Compared groups show their means. One trial's figure must not pass for that. */
function costOn(group, own, column) {
	const judged = comparedFigure(group, column), raw = judged?.raw;
	/* The wall time is what it was, even where the verdict leaves out other processes. */
	const entry = raw ? {...judged, ...raw, notable: judged.notable && raw.low * raw.high > 0} : judged;

	if (entry)
		return [showQuantity(meanOn(group, entry), entry.unit), group.index > 0 && changeOf(entry)];
	return !own || (report.isCompared && group.trials.length > 1) ? '–' :
		[atLeast(showQuantity(own.value, own.unit), own.isPartial)];
}

function showCosts() {
	const all = report.groups.map(costsOf), kinds = new Map(all.flat().map(each => [each.column, each]));

	byId('figures').append(...[...kinds.values()].map(({column, title, note}) => {
		const owns = all.map(costs => costs.find(each => each.column === column));

		return element('div.card.figure', element('span', title), report.groups.map(group =>
			element('strong', badge(group), costOn(group, owns[group.index], column))),
		element('small', joined([owns.some(own => own?.isPartial) && 'incomplete', note], ': ')));
	}));
	byId('cost-notes').append(...[
		report.isCompared ? report.hasTrials && hint(TRIMMED_HINT) : meansHint(),
		...report.groups.flatMap(group => (group.answer.workload?.notes ?? []).map(note =>
			hint(lettered(group, `Note on the workload: ${note}.`)))),
		...[...new Set(report.groups.map(group => group.answer.no_path))].map(why =>
			why && hint(`Where the wall time went is not known, since ${why}.`)),
	].filter(Boolean));
}

function showEvidence(group, {evidence, begin_s: begin, end_s: end}) {
	const goal = evidence.some(each => each.column === 'duration_s') ? measureCharts().slice(0, 1) : [];
	const threads = {'path.idle': 'tasks.workload.sleep', 'path.disturbed': 'tasks.other.running'};
	const columnOf = ({column}) => threads[column] ?? column.replace(/^path\./, 'tasks.workload.');

	zoomTo(begin + group.shift, end + group.shift);
	showCharts([...evidence.flatMap(each => choicesFor(onAllHosts(columnOf(each)))), ...goal]);
}

/* `alike` has the same finding on one host or on several. */
function findingCard(group, alike) {
	const [finding] = alike, {phase, host, share, trials} = finding;
	const where = joined([
		host && `on ${host}` + (alike.length > 1 ? ` and ${counted(alike.length - 1, 'other host')}` : ''),
		share < 0.9 && `seen in ${Math.max(Math.round(share * 100), 1)}% of the rows`,
		group.trials.length > 1 && `in ${trials} of ${group.trials.length} trials`], ', ');
	const numbers = joined([alike.length > 1 && host, group.trials.length > 1 && finding.run], ' in ');

	return element('button.finding', {onclick: () => showEvidence(group, finding)},
		element('span.phase', badge(group), swatch(phaseColour(report.phases.indexOf(phase))),
			phase === 'all' ? phaseName('all') : phase),
		element('span', element('b', finding.id === 'goal-dips' || finding.id === 'tools-disagree' ?
			plainName(finding.what) : capitalised(finding.what)),
		where && `, ${where}`, '. ', finding.advice,
		element('span.about', numbers && numbers + ': ',
			plainName(finding.evidence.map(each => each.text).join(' · ')))),
		element('span.link', 'Show'));
}

function findingsOf(group) {
	const kinds = new Map();

	for (const finding of sortedBy(group.findings, each => each.begin_s, -1))
		addTo(kinds, [finding.id, finding.phase, finding.what].join('\n'), finding);
	/* What sets one host apart says more than what all have. */
	return !kinds.size ? element('p.finding', element('span', badge(group), group.answer.no_findings)) :
		firstFew(sortedBy([...kinds.values()], alike => alike.length, -1)
			.map(alike => findingCard(group, alike)), FINDINGS_SHOWN);
}

function trustOf(group) {
	const {ok, text, doubts} = group.trust;

	return [element(ok ? 'div.trust' : 'div.trust.warning', badge(group), text,
		doubts.length > DOUBTS_IN_SENTENCE && element('details', element('summary', 'All of them'),
			element('ul', doubts.map(doubt => element('li', doubt))))),
	group.left_out.map(({run, why}) =>
		element('div.trust.warning', badge(group), `${run} is left out, since ${why}.`))];
}

function showAnswer() {
	document.title = byId('title').textContent = report.title ?? (report.groups.length > 3 ?
		`${report.groups.length} cases compared` : report.groups.map(group => group.name).join(' vs '));
	byId('about').append(element('div', firstFew(report.groups.map(aboutGroup), 2)));
	showLimits();
	showCosts();
	byId('findings').append(element('div.card', firstFew(report.groups.map(findingsOf), 2)));
	byId('trust').append(element('div', report.groups.map(trustOf)));
}
