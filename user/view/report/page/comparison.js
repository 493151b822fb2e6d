/* Whether the other runs are better than the first, and what else changed. */

const CHANGES_AT_FIRST = 8;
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
	const signed = amount => (amount < 0 ? '-' : '+') + showQuantity(Math.abs(amount), entry.unit);

	if (entry.difference_low !== null)
		return `${signed(entry.difference_low)} to ${signed(entry.difference_high)}`;
	return entry.low === null ? '' : `${showChange(entry.low)} to ${showChange(entry.high)}`;
}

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

const stripMark = (kind, group, left, title, width) => element('span.' + kind, {title,
	style: `left: ${left}%; color: var(--${seriesColour(group.index)});` + (width ? `width: ${width}%` : '')});

function trialStrips(unit) {
	const goalOf = group => comparedFigure(group, report.goal.column);
	const trialsOf = group => group.trials.filter(trial => trial.goal !== null);
	const values = report.groups.flatMap(trialsOf).map(trial => trial.goal);
	const kind = goalOf(report.groups[0])?.corrected ? ', corrected,' : '';

	return values.length > 0 && strips(`${plainName(report.goal.column)}${kind} in each trial`, values,
		value => showQuantity(value, unit), report.groups.map(group => [[badge(group), group.name], at => {
			const entry = goalOf(group), mean = entry && meanOn(group, entry);

			return [entry && stripMark('mean', group, at(mean), `typical: ${showQuantity(mean, unit)}`),
				trialsOf(group).map(({name, goal}) => stripMark('dot', group, at(goal),
					`${name}: ${withUnit(showNumber(goal), unit)}`))];
		}]));
}

function intervalStrips() {
	const groups = otherGroups().filter(group => Number.isFinite(group.comparison.goal?.high));
	const ends = groups.flatMap(({comparison: {goal}}) => [goal.low, goal.high]);
	const title = () => `Change from ${report.groups[0].name}, ` +
		`with its ${levelOf(groups[0].comparison.goal)} interval`;

	return groups.length > 0 && strips(title(), [0, ...ends],
		value => showChange(value).replace('.0%', '%'), groups.map(group => [[badge(group), group.name], at => {
			const {goal} = group.comparison;

			return [element('span.zero', {style: `left: ${at(0)}%`}),
				stripMark('interval', group, at(goal.low), intervalOf(goal),
					at(goal.high) - at(goal.low)),
				stripMark('dot', group, at(goal.change), showChange(goal.change))];
		}]));
}

function verdictOf({comparison: {goals, notes}}) {
	const told = goal => [element(`p.verdict.${goal.verdict}`, plainName(goal.text)), intervalOf(goal) &&
		element('p.soft', `The true change is from ${intervalOf(goal)}, with ${levelOf(goal)} confidence.`)];

	return [...goals.filter(hasAnyValue).flatMap(told), element('p.soft', notes.join(' '))];
}

function rankingOf({comparison: {cases, goals: [goal]}}) {
	return cases.length > 2 && cases[0].rank !== null && table([
		['Rank', each => each.rank ?? Number.MAX_VALUE, (_, each) => `${each.rank ?? ''}`],
		['<Case', each => each.name],
		[`Median ${plainName(goal.column)}`, each => each.value,
			value => value === null ? '' : showQuantity(value, goal.unit)],
		['<Better than', each => each.better_than.join(', ')]], cases, cases.length);
}

function showVerdict() {
	const {column} = report.goal;
	const told = otherGroups().filter(({comparison: {goals, notes}}) =>
		goals.some(hasAnyValue) || notes.length);
	const unit = costsOf(report.groups[0]).find(each => each.column === column)?.unit ??
		comparedFigure(report.groups[0], column)?.unit ??
		columnsNamed(onAllHosts(column))[0]?.sample.unit ?? '';
	const plots = report.hasTrials ? [trialStrips(unit), intervalStrips()].filter(Boolean) : [];

	byId('verdict').hidden = !told.length && !plots.length;
	byId('verdict').append(element('div', told.slice(0, 1).map(rankingOf), told.map(verdictOf)),
		element('div.plots', plots));
}

/* Returns its name, what it means, and the column that shows it over time, if one does. */
function figureNames({column: id, about, group}) {
	const [, program, key] = group === 'process' ? id.match(/^(.*\])\.(\w+)$/s) : [];
	const [column] = columnsNamed(program ? `${program}.${PROGRAM_FIGURES[key][0]}` : id.replace(/:joules$/, ''));

	return [plainName(id), program ? `${PROGRAM_FIGURES[key][1]}, of the processes with this name` :
		about ?? column?.about, column];
}

function changesTable(group, entries, most) {
	const quantity = (value, {unit}) => element('span', {title: withUnit(showNumber(value), unit)},
		showQuantity(value, unit));

	return table([
		['<What', entry => entry.column, (_, entry) => {
			const [name, about, column] = figureNames(entry);

			return described(column ? columnLink(column, name) : name, about);
		}],
		entries.some(entry => entry.phase) && ['<Phase', entry => entry.phase ?? ''],
		[lettered(report.groups[0], report.groups[0].name), entry => entry.base, quantity],
		[lettered(group, group.name), entry => entry.other, quantity],
		['Change', entry => entry.change ?? Number.MAX_VALUE, (_, entry) => changeOf(entry)],
		group.comparison.tested && ['95% interval', entry => entry.low, (_, entry) => soft(intervalOf(entry))],
	], entries, most);
}

function changesOf(group, phase, query) {
	const {columns, tested} = group.comparison, matches = matcher(query);
	const entries = columns.filter(entry => (phase === 'all' || entry.phase === report.phases[phase]) &&
		(!query || matches(`${entry.column} ${figureNames(entry).slice(0, 2).join(' ')}`)));
	const notable = entries.filter(entry => entry.notable).length;
	const facts = entries.filter(entry => entry.notable && !entry.repeats).length;
	const all = counted(entries.length, 'other figure');

	return [element('p', !entries.length ? 'There is no such figure to compare.' :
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
