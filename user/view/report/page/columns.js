/* Every column's statistics in a chosen phase. */

const STATISTICS_AT_FIRST = 12;

function statisticsTable(found, phase) {
	const of = key => series => series.stats[phase][key];
	const digits = (value, {role}) => showNumber(value, role === 'measure' || role === 'program' ? 3 : 6);
	const number = (value, series) =>
		isBytes(series.column.unit) ? showQuantity(value, series.column.unit) : digits(value, series);

	return table([
		['<Column', ({column}) => column.name, (_, {column}) => described(columnLink(column), column.about)],
		groupColumn(series => series.run.group),
		['Mean', of('mean'), (mean, series) =>
			[element('b', number(mean, series)),
				!isBytes(series.column.unit) && soft(withUnit('', series.column.unit))]],
		['Least', of('min'), number],
		['Median', of('p50'), number],
		['95th percentile', of('p95'), number],
		['Greatest', of('max'), number],
		['Total', of('total'), (total, series) => total !== undefined &&
			atLeast(isBytes(series.total_unit) ? showQuantity(total, series.total_unit) :
				withUnit(digits(total, series), series.total_unit), series.stats[phase].partial)],
		['Rows', of('rows'), rows => WHOLE.format(rows)],
	], found, STATISTICS_AT_FIRST);
}

function showColumns() {
	const phase = choice('stats-phase', 'Phase', phaseOptions());
	const filter = filterBox('stats-filter', 'Filter the columns, by name or meaning');

	controlled(byId('columns'), [phase, filter], () => {
		const found = findColumns(filter.value).filter(column => column.sample.role !== 'own')
			.flatMap(column => column.series.filter(series => series.stats[phase.value]));

		return found.length ? statisticsTable(found, phase.value) :
			hint('No such column has a value in this phase.');
	});
	byId('columns').append(hint((report.hasTrials ? 'Over every row of all the trials. A total is that of a mean ' +
		'trial. ' : 'Over every row, however few the charts can draw. ') + 'The least, ' +
		'median and greatest are in the unit of the mean. A total with ≥ lacks some samples. Columns that ' +
		'never change come last.'));
}
