/* Every trial's values: as dots, as a table, and over the parameters of a sweep. */

const TRIALS_AT_FIRST = 20, SWEEP_HEIGHT = 190;
/* The least width of a strip, as in report.css. */
const STRIP_WIDTH = 240;

const isCorrected = column => comparedFigure(report.groups[0], column)?.corrected;
const goalTitle = ({column}) => plainName(column) + (isCorrected(column) ? ', corrected' : '');

const trialNotes = trial => joined([trial.is_wild && 'wild',
	trial.is_disturbed && `disturbed: lost ${Math.round(trial.lost * 100)}% to other processes`], '; ');

/* A dot moves down until it is clear of the others. */
function trialDots(group, at) {
	const size = group.trials.length > 100 ? 5 : group.trials.length > 20 ? 8 : 12, reached = [];
	const dots = sortedBy(group.trials.filter(trial => trial.goals[0] !== null), trial => trial.goals[0], -1)
		.map(trial => {
			const left = at(trial.goals[0]);
			const level = [...reached, -Infinity].findIndex(last =>
				(left - last) / 100 * STRIP_WIDTH >= size);
			const dot = stripMark(`button.plain.dot${trialNotes(trial) && '.odd'}`, group, left, joined([
				`${trial.name}: ${withUnit(showNumber(trial.goals[0]), report.goals[0].unit)}`,
				trialNotes(trial)], ', '));

			reached[level] = left;
			dot.style.cssText += `top: ${15 + level * size}px; --size: ${size}px`;
			dot.ariaLabel = dot.title;
			return dot;
		});

	return [element('i', {style: `height: ${30 + (reached.length - 1) * size}px`}), dots];
}

function trialStrips() {
	const [goal] = report.goals, output = element('output');
	const values = report.groups.flatMap(group => group.trials.map(trial => trial.goals[0]))
		.filter(value => value !== null);
	const box = values.length > 0 && strips(`Each trial’s ${goalTitle(goal)}`,
		values, value => showQuantity(value, goal.unit), report.groups.map(group =>
			[[badge(group), group.name], at => {
				const entry = comparedFigure(group, goal.column), mean = entry && meanOn(group, entry);

				return [entry && stripMark('span.mean', group, at(mean),
					`typical: ${showQuantity(mean, goal.unit)}`), trialDots(group, at)];
			}]));

	if (box) {
		box.append(output);
		roving(box, output);
	}
	return box;
}

function showTrials() {
	const trials = report.groups.flatMap(group => [...group.trials.map(trial => ({...trial, group})),
		...group.left_out.map(({run, why}) => ({name: run, goals: [], group, why: `left out, since ${why}`}))]);
	const notes = trial => trial.why ?? trialNotes(trial);
	const costs = [['Wall time', 'wall_s', 's'], ...USES].filter(([, key]) =>
		trials.some(trial => trial[key] > 0) &&
		!report.goals.some(({column}) => column === key && !isCorrected(key)));

	byId('trials').hidden = !report.hasTrials;
	byId('trials').append(table([
		['<Trial', trial => trial.name, (name, trial) =>
			[badge(trial.group), name, notes(trial) && element('span.about.bad', notes(trial))]],
		...report.goals.map((goal, i) => [goalTitle(goal), trial => trial.goals[i],
			value => element('b', showExact(value, goal.unit))]),
		...costs.map(([title, key, unit]) => [title, trial => trial[key], value => showQuantity(value, unit)]),
		trials.some(trial => trial.lost > 0) &&
			['Lost to others', trial => trial.lost, lost => showShare(lost, Number.isFinite(lost) ? 1 : 0)],
	], sortedBy(trials, trial => Number(Boolean(notes(trial))), 1), TRIALS_AT_FIRST),
	hint('Marked trials come first. A wild one lies far from the rest of its case. A disturbed one lost ' +
		'over 5% of its time to other processes.'));
}

/* The cases that differ only in this parameter make a line. */
function sweepLines(cases, param) {
	const lines = new Map(), stemOf = each => each.name.split('+')[0];

	for (const each of cases)
		addTo(lines, joined([stemOf(each) !== stemOf(cases[0]) && stemOf(each), ...Object.entries(each.params)
			.map(([name, value]) => name !== param && `${name}=${value}`)], ', ') || stemOf(each), each);
	return lines;
}

/* [value, place], in order. Words are evenly spaced, and numbers that lie far apart by their logarithms. */
function sweepAxis(cases, param) {
	const values = [...new Set(cases.map(each => each.params[param]))], numbers = values.map(parseFloat);
	const isLog = Math.min(...numbers) > 0 && Math.max(...numbers) > 20 * Math.min(...numbers);

	if (!values.every(value => /^-?[\d.]+$/.test(value)) || new Set(numbers.filter(isFinite)).size < values.length)
		return {ticks: sortedBy(values, value => value, 1).map((value, i) => [value, i])};
	return {isLog, ticks: sortedBy(values.map(value => [value, isLog ? Math.log(value) : Number(value)]),
		([, x]) => x, -1)};
}

function sweepPlot(cases, param, goal, index) {
	const lines = sweepLines(cases, param), axis = sweepAxis(cases, param), plot = element('div.sweep-plot');
	const point = each => {
		const group = report.groups.find(({name}) => name === each?.name), median = each?.goals[index].value;
		const all = group?.trials.map(trial => trial.goals[index]);

		return Number.isFinite(median) ? [Math.min(...all), median, Math.max(...all)] : null;
	};
	const rows = axis.ticks.map(([value, x]) =>
		[x, ...[...lines.values()].map(line => point(line.find(each => each.params[param] === value)))]);
	const paint = () => {
		plot.graph?.destroy();
		plot.replaceChildren(element('div'));
		plot.graph = new Dygraph(plot.firstChild, rows, {
			width: plot.clientWidth, height: SWEEP_HEIGHT, customBars: true, includeZero: true,
			labels: rows[0].map((_, i) => `line${i}`), legend: 'never', interactionModel: {}, xRangePad: 36,
			colors: [...lines.keys()].map((_, i) => inTheme(seriesColour(i))), strokeWidth: 1.6,
			drawPoints: true, pointSize: 3.5, gridLineColor: inTheme('line'), axisLineColor: 'transparent',
			axes: {
				/* Dygraphs takes a label for HTML. */
				x: {ticker: () => axis.ticks.map(([text, v]) =>
					({v, label: element('i', text).outerHTML}))},
				y: {axisLabelWidth: 64, axisLabelFormatter: value => showQuantity(value, goal.unit)},
			},
		});
	};

	report.drawing.push(view.ready.then(() => plot.isConnected && keepPainted(plot, paint)));
	return element('div.sweep', element('h3', goalTitle(goal), soft(` against ${param}`,
		axis.isLog && ', on a logarithmic axis')), lines.size > 1 && element('div.legend',
		[...lines.keys()].map((name, i) => element('span', swatch(seriesColour(i)), name))), plot);
}

function sweepPlots() {
	const cases = report.groups[1]?.comparison.cases ?? [], box = element('div#sweeps');
	const params = [...new Set(cases.flatMap(each => Object.keys(each.params)))];
	const param = choice('sweep-param', 'Parameter', params.map(name => [name, name]));

	if (params.length)
		controlled(box, [param], () => [element('div.plots', report.goals.map((goal, i) =>
			sweepPlot(cases.filter(each => param.value in each.params), param.value, goal, i))),
		hint('A dot is the median of a case. Its band reaches from the least trial to the greatest.')]);
	return box;
}
