/* Every column's statistics in a chosen phase; for compared runs, the largest differences first. */

const ROWS_AT_FIRST = 15, ROWS_AT_A_TIME = 200;

/* What is compared. A count is taken per second, since the runs' periods may differ. */
function level(series, phase) {
	const stats = series?.stats[phase];

	return stats && (series.kind === 'count' ? stats.total / stats.seconds : stats.mean);
}

/* How far a side's mean is from A's, in their pooled standard deviations. */
function distance(column, phase, side) {
	const pair = [column.series[0], column.series[side]];
	const [before, after] = pair.map(series => level(series, phase));

	if (before === undefined || after === undefined)
		return -1;
	const [one, other] = pair.map(({stats: {[phase]: stats}, kind}) =>
		(stats.sd ?? Infinity) * (kind === 'count' ? stats.rows / stats.seconds : 1));
	/* A level that stood still in both has no spread, and a tiny change must not lead. */
	const spread = Math.hypot(one, other) / Math.SQRT2 + (Math.abs(before) + Math.abs(after)) / 100;

	return Math.abs(after - before) / spread || 0;
}

function farthestSide(column, phase) {
	return report.sides.slice(1).map(side => side.index).reduce((a, b) =>
		distance(column, phase, b) > distance(column, phase, a) ? b : a);
}

const difference = (column, phase) => distance(column, phase, farthestSide(column, phase));

function rankedColumns(phase) {
	return report.columns.filter(column => !column.sample.own &&
		column.series.some(series => series.stats[phase]))
		.map(column => [column, report.isCompared ? difference(column, phase) : 0])
		.sort((a, b) => b[1] - a[1]).map(([column]) => column);
}

function statisticsTable(columns, phase) {
	return table(['<Column', '<Unit', 'Rows', 'Mean', 'Min', 'Median', '95th pct', 'Max', 'Total'],
		columns.map(column => {
			const stats = column.sample.stats[phase];

			return [columnLink(column), element('span.soft', unitOf(column.sample)),
				WHOLE.format(stats.rows), element('b', showNumber(stats.mean)),
				...[stats.min, stats.p50, stats.p95, stats.max].map(showNumber),
				'total' in stats ? showNumber(stats.total) : ''];
		}));
}

function comparisonTable(columns, phase) {
	return table(['<Column', '<Unit', ...comparedHeadings('mean'), 'In spreads',
		...comparedHeadings('total')], columns.map(column => {
		const {unit, kind} = column.sample, far = difference(column, phase);
		const totals = column.series.map(series => series.stats[phase]?.total);

		return [columnLink(column), element('span.soft', showUnit(unit) + (kind === 'count' ? '/s' : '')),
			...comparedCells(column.series.map(series => level(series, phase)), showNumber),
			element(far < 1 ? 'span.soft' : 'b', far < 0 ? '–' : far.toFixed(1)),
			...comparedCells(totals, showNumber)];
	}));
}

function showColumns() {
	const choice = element('select', {id: 'stats-phase', ariaLabel: 'Phase'},
		allPhases().map(phase => new Option(phaseName(phase), phase)));
	const filter = element('input', {id: 'stats-filter', type: 'search',
		placeholder: 'Filter the columns', ariaLabel: 'Filter the columns'});
	const box = element('div');
	const show = most => {
		const phase = choice.value, matches = matcher(filter.value);
		const moves = column => Number(report.isCompared || column.series.some(varies));
		const columns = rankedColumns(phase).filter(column => matches(column.name))
			.sort((a, b) => moves(b) - moves(a));
		const rest = Math.min(columns.length - most, ROWS_AT_A_TIME);

		box.replaceChildren(!columns.length ? hint('No such column has a value in this phase.') :
			(report.isCompared ? comparisonTable : statisticsTable)(columns.slice(0, most), phase));
		if (rest > 0)
			box.append(element('button.more', {onclick: () => show(most + rest)},
				`Show ${rest} more`));
	};

	choice.hidden = !report.phases.length;
	choice.onchange = filter.oninput = () => show(ROWS_AT_FIRST);
	byId('columns').append(element('div.tools', choice, element('div.search', filter)), box,
		hint(report.isCompared ? 'Ordered by the change of the mean, measured in the spread of the ' +
			'rows (their standard deviation). Below 1, the runs overlap more than they differ.' :
			'Over every row, however few the charts can draw. The mean of a rate is weighted by ' +
			'each row’s window. Columns that never change come last.'));
	show(ROWS_AT_FIRST);
}
