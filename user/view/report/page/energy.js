/* The joules of each power column, for each phase. */

const powerColumns = () => report.columns.filter(column => column.sample.watts);

function addEnergy(parts) {
	const stats = {};

	for (const phase of allPhases()) {
		const each = parts.map(series => series.stats[phase]).filter(Boolean);
		const sum = take => each.reduce((total, one) => total + take(one), 0);

		if (each.length)
			stats[phase] = {joules: sum(one => one.joules), watts: sum(meanWatts),
				seconds: Math.min(...each.map(one => one.seconds))};
	}
	return {parts, stats, run: parts[0].run};
}

const meanWatts = stats => stats && (stats.watts ?? stats.joules / stats.seconds);

/* A sensor that each of several hosts has, added up. Runs on one host would count it twice. */
function hostSums() {
	const paths = new Set(powerColumns().map(column => column.sample.path));

	return [...paths].flatMap(path => {
		const series = report.sides.map(side => {
			const parts = side.runs.flatMap(run => run.series.filter(one => one.path === path && one.watts));

			return parts.length > 1 && parts.length === new Set(parts.map(one =>
				one.run.summary.host)).size ? addEnergy(parts) : undefined;
		});

		return series.some(Boolean) ? {name: `${path}, all hosts`, series, sample: series[0]} : [];
	});
}

/* Whether samples are missing for more of the phase than its edges explain. */
function isPartial(series, phase) {
	const {run} = series;

	if (series.parts)
		return series.parts.some(part => !part.stats[phase] || isPartial(part, phase));
	const {length, times} = phase === 'all' ? {length: run.last - run.first + run.period, times: 0.99} :
		phaseExtent(run.side, phase, [run]) ?? phaseExtent(run.side, phase);

	return series.stats[phase].seconds < length - times * series.track.every * run.period;
}

function energyCell(series, phase) {
	const stats = series?.stats[phase];

	if (!stats || !phaseExtent(series.run.side, phase))
		return '–';
	return isPartial(series, phase) ? element('span.bad',
		{title: `Samples cover only ${showDuration(stats.seconds)}`}, '≥ ' + showJoules(stats.joules)) :
		showJoules(stats.joules);
}

function energyRow(column, phase) {
	const all = column.series.map(series => series?.stats[phase]), [stats] = all;

	if (report.isCompared)
		return [...comparedCells(all.map(each => each?.joules),
			(_, side) => energyCell(column.series[side], phase)),
		...comparedCells(all.map(meanWatts),
			watts => Number.isFinite(watts) ? showNumber(watts) + ' W' : '–')];
	if (!stats)
		return ['–', '', '–', '–', '–'];
	return [energyCell(column.sample, phase),
		lengthBar(stats.joules, column.sample.stats.all.joules,
			phaseColour(phase === 'all' ? -1 : phase)),
		showNumber(stats.joules / 3600) + ' Wh', showNumber(meanWatts(stats)) + ' W',
		showDuration(stats.seconds)];
}

function showEnergy() {
	const columns = [...hostSums(), ...powerColumns().sort((a, b) => weight(b) * b.sample.watts -
		weight(a) * a.sample.watts)];
	const headings = report.isCompared ?
		[...comparedHeadings('energy'), ...comparedHeadings('mean power')] :
		['Energy', '<', '', 'Mean power', 'Sampled time'];
	const box = element('div');
	const show = column => box.replaceChildren(
		table(['<Phase', ...headings], allPhases().map(phase =>
			[phaseLink(phase), ...energyRow(column, phase)])));

	byId('energy').hidden = !columns.length;
	if (!columns.length)
		return;
	if (columns.length > 1)
		byId('energy').append(table(['<Whole run', ...headings], columns.map(column =>
			[column.key ? columnLink(column) : element('b', column.name), ...energyRow(column, 'all')])), element('h3', 'By phase'));
	byId('energy').append(element('div.tools', element('select',
		{ariaLabel: 'Power column', onchange: event => show(columns[event.target.selectedIndex])},
		columns.map(column => new Option(column.name)))), box,
	hint('Each row’s power times its window, added up. Missing samples are not filled in, and ≥ ' +
		'marks a sum that lacks some. Sensors often overlap, so different ones are not added.'));
	show(columns[0]);
}
