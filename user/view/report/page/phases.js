/* The phases at a glance. */

function phaseLink(phase) {
	return link([phase !== 'all' && swatch(phaseColour(phase)), phaseName(phase)], 'Zoom the charts to this phase',
		() => {
			zoomToPhase(phase);
			goTo(byId('stack'), byId('charts'));
		});
}

/* For items that have a `phase`. They are sorted in the order of the run. */
const phaseColumn = (note = () => '') => ['<Phase', ({phase}) => phase === 'all' ? 1 : -phase,
	(_, item) => [phaseLink(item.phase), ' ', soft(note(item))]];

/* The summary's phases of each group, with `group` and `phase` added, in the order of the run. */
function summedPhases() {
	return sortedBy(report.groups.flatMap(group => group.answer.phases.map(each => ({...each, group,
		phase: report.phases.includes(each.name) ? report.phases.indexOf(each.name) : 'all'}))),
	each => each.phase, -1);
}

function phaseNote({group, phase, times, is_brief: isBrief}) {
	const span = group.marked.spans.find(each => each.phase === phase);

	return joined([times > 1 && `× ${times}`, span?.never_ended && 'never ended',
		times === 1 && span && showFields(span), isBrief && 'too brief for means'], ', ');
}

function singlePhases() {
	const phases = summedPhases(), longest = Math.max(...phases.map(each => each.duration_s));
	const means = new Map(phases.flatMap(each => each.charts).map(chart => [chart.column, chart]));
	const meanOf = column => each => each.is_brief ? NaN : each.charts.find(chart => chart.column === column)?.mean;

	return [table([
		phaseColumn(phaseNote),
		['Begins', each => each.begin_s, begin => showNumber(begin, 3) + ' s'],
		['Duration', each => each.duration_s, showDuration],
		['<', each => each.duration_s, (length, each) => bar(length / longest, phaseColour(each.phase))],
		...[...means.values()].map(({label, column, unit}) =>
			[`Mean ${plainName(label)}`, meanOf(column), mean => showQuantity(mean, unit)]),
	], phases), meansHint() || '', hint((report.runs.length > 1 ? 'The duration is that of the slowest host, ' +
		'and the means are of all.' : 'The means are of the whole machine.') +
		' A row at the edge of a phase counts by the share of it that lies inside.')];
}

/*
 * A figure on every group, after its changes from the first, which a narrow page must not lose.
 * `find(group, item)` gives its entry.
 */
function comparedColumns(title, find) {
	return [...otherGroups().map(group => [lettered(group, `${title}: change`), item => find(group, item)?.change,
		(change, item) => change === undefined ? '–' : changeWithInterval(find(group, item))]),
	...report.groups.map(group => [lettered(group, title),
		item => find(group, item)?.[group.index ? 'other' : 'base'],
		(value, item) => described(showQuantity(value, find(group, item)?.unit), title === 'duration' &&
			group.trials.length === 1 && value > 0 && slowestRun(group.runs, item.phase).host)])];
}

function comparedPhases() {
	const [sensor] = sensorsOf(report.groups[0]), isCluster = report.runs.some(run => run.prefix);
	const figure = column => (group, {phase}) => comparedFigure(group, column, phaseName(phase));
	const duration = (group, item) => figure('duration_s')(group, item) ?? ownDuration(group, item.phase);
	const leader = ({phase}) => sortedBy(otherGroups().flatMap(group => group.comparison.columns).filter(entry =>
		entry.phase === phaseName(phase) && entry.notable && entry.column !== 'duration_s'),
	entry => Number(entry.column.endsWith('.duration_s')), 1)[0];

	return [table([
		phaseColumn(),
		...comparedColumns('duration', duration),
		...sensor ? comparedColumns('energy', figure(sensor.id + ':joules')) : [],
		['<Changed most', item => leader(item)?.column,
			(id, item) => id && [plainName(id), ' ', changeOf(leader(item))]],
	], allPhases().slice(1).map(phase => ({phase}))),
	hint(joined(['Phases are matched by name.', isCluster && 'A phase takes as long as on its slowest host.',
		report.hasTrials && TRIMMED_HINT,
		sensor && `Energy is by ${sensor.name}, and is not compared where it is incomplete.`], ' '))];
}

/* For a phase that is not compared, since only some runs have it. */
function ownDuration(group, phase) {
	const length = summaryIn(group, phase)?.duration_s;

	return length === undefined ? undefined : {base: length, other: length, unit: 's'};
}

function showPhases() {
	byId('phases').hidden = !report.phases.length || (report.isCompared && report.phases.join() === 'workload');
	byId('phases').append(...report.isCompared ? comparedPhases() : singlePhases());
}
