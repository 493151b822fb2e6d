/* Whether the other runs are better than the first, and what else changed. */

const CHANGES_AT_FIRST = 8, CAUSES_SHOWN = 6, CAUSE_SHARE_LEAST = 0.03, VERDICTS_SHOWN = 2;
const TRIMMED_HINT = 'Each figure is a trimmed mean over the trials.';
const PROGRAM_FIGURES = {cpu_s: ['cpu', 'CPU time'], max_rss_bytes: ['memory', 'peak memory'],
	read_bytes: ['read', 'read from disk'], write_bytes: ['write', 'written to disk']};

const otherGroups = () => report.groups.slice(1);
const isCompared = goal => goal.base !== null && goal.other !== null;
const hasAnyValue = goal => goal.base !== null || goal.other !== null;
const meanOn = (group, entry) => group.index ? entry.other : entry.base;

/* The first group's figures are in its comparison with the second. A null phase is the whole workload. */
function comparedFigure(group, column, phase = null) {
	const {goals, columns} = report.groups[group.index || 1]?.comparison ?? {goals: [], columns: []};

	return [...goals.filter(isCompared), ...columns].find(entry =>
		entry.column === column && entry.phase === phase);
}

/* A change that may be chance is pale. */
const changeOf = entry => element(entry.notable ? 'span.change' : 'span.change.soft', showChange(entry.change));
const levelOf = goal => `${Number((goal.level * 100).toPrecision(goal.level > 0.999 ? 6 : 3))}%`;

/* Where a value is zero or negative, it is the interval of the difference. */
function intervalOf(entry) {
	if (entry.difference_low !== null)
		return [entry.difference_low, entry.difference_high].map(end => showSigned(end, entry.unit))
			.join(' to ');
	return entry.low === null ? '' : `${showChange(entry.low)} to ${showChange(entry.high)}`;
}

const changeWithInterval = entry => described(changeOf(entry), intervalOf(entry));
const secondsChanged = ({difference_s: change, low_s: low, high_s: high}) =>
	described(element('b', showSigned(change)), low !== null && `${showSigned(low)} to ${showSigned(high)}`);

/* Rows of [label, marks] over one scale. `marks(at)` gets a function that places a value. */
function strips(title, values, showTick, rows) {
	const margin = (Math.max(...values) - Math.min(...values) || Math.abs(values[0]) || 1) * 0.1;
	const least = Math.min(...values) - margin, most = Math.max(...values) + margin;
	const at = value => (value - least) / (most - least) * 100;

	return element('div.strips', element('h3', title),
		rows.map(([label, marks]) => [element('span', label), element('div.strip', marks(at))]),
		element('span'), element('div.ticks', roundSteps(least, most, 5).map(value =>
			element('span', {style: `left: ${at(value)}%`}, showTick(value)))));
}

const stripMark = (kind, group, left, title, width) => element(kind, {title,
	style: `left: ${left}%; color: var(--${seriesColour(group.index)});` + (width ? `width: ${width}%` : '')});

function intervalStrips() {
	const groups = otherGroups().filter(group => Number.isFinite(group.comparison.goal?.high));
	const ends = groups.flatMap(({comparison: {goal}}) => [goal.low, goal.high]);
	const title = () => `Change from ${report.groups[0].name}, ` +
		`with its ${levelOf(groups[0].comparison.goal)} interval`;

	return groups.length > 0 && strips(title(), [0, ...ends],
		value => showChange(value).replace('.0%', '%'), groups.map(group => [[badge(group), group.name], at => {
			const {goal} = group.comparison;

			return [element('span.zero', {style: `left: ${at(0)}%`}),
				stripMark('span.interval', group, at(goal.low), intervalOf(goal),
					at(goal.high) - at(goal.low)),
				stripMark('span.dot', group, at(goal.change), showChange(goal.change))];
		}]));
}

/* The largest causes, and the rest as one. Each begins where the last one ended, if they add up. */
function waterfallSteps({causes, explained}) {
	const steps = causes.slice(0, CAUSES_SHOWN).filter(each =>
		Math.abs(each.difference_s) >= CAUSE_SHARE_LEAST * Math.abs(causes[0].difference_s));
	const rest = causes.slice(steps.length), addsUp = explained.from === 'path';
	let sum = 0;

	if (addsUp && rest.length)
		steps.push({text: counted(rest.length, 'smaller cause'), low_s: null, high_s: null,
			difference_s: rest.reduce((all, each) => all + each.difference_s, 0)});
	return [...steps.map(each => ({...each, from: addsUp ? (sum += each.difference_s) - each.difference_s : 0})),
		...addsUp ? [{...explained, text: 'in all', from: 0}] : []];
}

/* A cause whose interval includes zero may be chance, and is pale. */
function waterfall(group) {
	const {explained} = group.comparison, steps = waterfallSteps(group.comparison);
	const ends = ({from, difference_s: change, low_s: low, high_s: high}) =>
		[from, from + change, from + (low ?? change), from + (high ?? change)];
	const reach = (kind, at, one, other) => element('span.' + kind,
		{style: `left: ${at(Math.min(one, other))}%; width: ${Math.abs(at(one) - at(other))}%`});
	const box = strips(`Why: the change in ${explained.from === 'path' ? 'wall time' : 'the threads’ time'}` +
		(explained.per_operation ? ` for each operation or byte of ${plainName(explained.column)}` : ''),
	steps.flatMap(ends), value => value ? showSigned(value) : '0', steps.map(step => [
		[element('span.amount', secondsChanged(step)),
			element('span', step.state ? partLinks(group, step) : step.text)], at => {
			const [from, to, low, high] = ends(step), isSure = step.low_s * step.high_s > 0;

			return [element('span.zero', {style: `left: ${at(0)}%`}),
				reach(`step.${to > from ? 'slower' : 'faster'}${isSure ? '' : '.unsure'}`,
					at, from, to), step.low_s !== null && reach('whisker', at, low, high)];
		}]));

	box.classList.add('waterfall');
	return box;
}

function verdictOf(group) {
	const {goals, notes, explained} = group.comparison;
	const judged = goals.find(goal => goal.column === explained?.column);
	const hasCauses = judged ? judged.notable || judged.gate?.outcome === 'failed' :
		explained?.low_s * explained?.high_s > 0;
	const told = goal => [element(`p.verdict.${goal.verdict}`, plainName(goal.text)), intervalOf(goal) &&
		element('p.soft', `The true change is from ${intervalOf(goal)}, with ${levelOf(goal)} confidence.`)];

	return [goals.filter(hasAnyValue).map(told), hasCauses && waterfall(group), element('p.soft', notes.join(' '))];
}

function rankingOf({comparison: {cases, goals: [goal]}}) {
	return cases.length > 2 && cases[0].rank !== null && table([
		['Rank', each => each.rank ?? Number.MAX_VALUE, (_, each) => `${each.rank ?? ''}`],
		['<Case', each => each.name],
		[`Median ${plainName(goal.column)}`, each => each.value,
			value => value === null ? '' : showQuantity(value, goal.unit)],
		['<Better than', each => each.better_than.join(', ')]], cases, cases.length);
}

/* Of many cases, the best has its verdict first. */
function showVerdict() {
	const rank = group => group.comparison.cases.find(each => each.name === group.name)?.rank;
	const told = sortedBy(otherGroups().filter(({comparison: {goals, notes}}) =>
		goals.some(hasAnyValue) || notes.length), rank, -1);
	const plots = report.hasTrials ? [trialStrips(), intervalStrips()].filter(Boolean) : [];

	byId('verdict').hidden = !told.length && !plots.length;
	byId('verdict').append(element('div', told.slice(0, 1).map(rankingOf), sweepPlots(),
		firstFew(told.map(verdictOf), VERDICTS_SHOWN)), element('div.plots', plots));
}

/* Returns its name, what it means, and the column that shows it over time, if one does. */
function figureNames({column: id, about, group, joint: isJoint}) {
	const [, program, key] = group === 'process' ? id.match(/^(.*\])\.(\w+)$/s) : [];
	const path = program ? `${program}.${PROGRAM_FIGURES[key][0]}` : id.replace(/:joules$/, '');
	const name = isJoint ? onAllHosts(path) : path, [column] = columnsNamed(name);
	const joint = id === 'duration_s' ? 'on the slowest host' : 'the mean of the hosts';

	return [plainName(id), joined([program ? `${PROGRAM_FIGURES[key][1]}, of the processes with this name` :
		about ?? column?.about, isJoint && joint], ', '), column && {id: name}];
}

function changesTable(group, entries, most) {
	const quantity = (value, {unit}) => element('span', {title: withUnit(showNumber(value), unit)},
		showQuantity(value, unit));

	return table([
		['<What', entry => entry.column, (_, entry) => {
			const [name, about, column] = figureNames(entry);

			return described(column ? columnLink(column, name) : name, about);
		}],
		[group.comparison.tested ? 'Change, 95% interval' : 'Change', entry => entry.change ?? Number.MAX_VALUE,
			(_, entry) => changeWithInterval(entry)],
		entries.some(entry => entry.phase) && ['<Phase', entry => entry.phase ?? ''],
		[lettered(report.groups[0], report.groups[0].name), entry => entry.base, quantity],
		[lettered(group, group.name), entry => entry.other, quantity],
	], entries, most);
}

function changesOf(group, phase, query) {
	const {columns, tested} = group.comparison, matches = matcher(query);
	const entries = columns.filter(entry => (phase === 'all' || entry.phase === report.phases[phase]) &&
		(!query || matches(`${entry.column} ${figureNames(entry).slice(0, 2).join(' ')}`)));
	const notable = entries.filter(entry => entry.notable).length;
	const facts = entries.filter(entry => entry.notable && !entry.repeats).length;
	const all = counted(entries.length, 'other figure');

	return [group.comparison.hosts_differ && element('p.trust.note', 'The runs were not on the same hosts, ' +
		'so the means of their hosts are compared.'),
	element('p', !entries.length ? 'There is no such figure to compare.' :
		tested ? `Of ${all}, ${notable || 'none'} changed by more than chance explains among so many.` :
			`Of ${all}, ${notable || 'none'} changed much. With a single run, any change may be chance.`),
	entries.length > 0 && changesTable(group, entries, Math.max(Math.min(facts, CHANGES_AT_FIRST), 3))];
}

function setupOf(group) {
	const {setup} = group.comparison;

	return !setup.length ? hint('The machine’s set-up was the same in every run.') : [
		element('h3', 'The machine’s set-up differs'), table([['<Setting', each => each.name],
			['<' + lettered(report.groups[0], report.groups[0].name), each => each.base.join(' or ')],
			['<' + lettered(group, group.name), each => each.other.join(' or ')]],
		setup, CHANGES_AT_FIRST)];
}

function showChanges() {
	const other = choice('changes-group', 'Run',
		otherGroups().map(group => [lettered(group, group.name), group.index]));
	const phase = choice('changes-phase', 'Phase', [['Any phase', 'all'], ...phaseOptions().slice(1)]);
	const filter = filterBox('changes-filter', 'Filter the figures');

	byId('changes').hidden = !report.isCompared;
	phase.hidden ||= report.phases.length < 2;
	if (report.isCompared)
		controlled(byId('changes'), [other, phase, filter], () => [
			changesOf(report.groups[other.value], phase.value, filter.value),
			setupOf(report.groups[other.value])]);
}
