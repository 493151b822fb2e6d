/*
 * The stack of charts. A chart is made from a choice, which the address keeps: {title, unit, names,
 * off}. The names are of columns or families, and `off` has the places of the lines that are hidden.
 */

const charts = [];

const choiceOf = (title, unit, names) => ({title, unit, names, off: []});
const chosenColumns = ({unit, names}) => names.flatMap(columnsNamed).filter(column => column.unit === unit);
const chartKey = columns => columns.map(column => `${column.id} ${column.unit}`).sort().join('\n');

/* Where runs are compared, a colour means a run, so there is none to tell columns apart by. */
const linesMost = () => report.isCompared ? 1 : SERIES_COLOURS;

/* What the cursor is on. A tool's own value keeps all its digits. */
function valueAtCursor(series, line = series.curve) {
	const value = line.values[rowAt(line, view.cursor - series.run.group.shift)];

	if (series.role === 'measure' || series.role === 'program')
		return showQuantity(value, series.column.unit);
	return series.band || !Number.isFinite(value) ? showNumber(value) : EXACT.format(value);
}

/* Zero is in sight, unless that would flatten one of a tool's levels that changes only a little. */
function rangeToShow(least, most, {sample, unit}) {
	if (least > most || (least === 0 && most === 0))
		return [0, 1];
	if (sample.role === 'measure' && unit === '%')
		return [0, Math.max(most, sample.chart ? 100 : 10)];
	return least === most || least < most * 0.9 || sample.role === 'measure' ?
		[Math.min(least, 0), Math.max(most, 0)] : [least, most];
}

function paintGaps(context, gaps, shift, top) {
	context.fillStyle = inTheme('bad');
	for (const [begin, end] of gaps)
		if (end + shift > view.begin && begin + shift < view.end)
			context.fillRect(clampedPixel(begin + shift), top,
				Math.max(clampedPixel(end + shift) - clampedPixel(begin + shift), 2), 3);
}

function removeChart(chart) {
	chart.graph?.destroy();
	chart.box.remove();
	charts.splice(charts.indexOf(chart), 1);
}

function closeButton(chart) {
	const button = element('button.plain.close', {title: 'Remove this chart', onclick: ({detail}) => {
		/* The second click of a double one lands on the chart that has moved up. */
		if (detail > 1)
			return;
		removeChart(chart);
		byId('stack').focus({preventScroll: true});
		rememberView();
	}}, '×');

	button.setAttribute('aria-label', `Remove the chart of ${chart.choice.title}`);
	return button;
}

function chartHeading({choice: {title, unit}, columns}) {
	const [{about, sample}] = columns, isOfOne = columns.every(column => column.about === about);

	return element('h3', title, element('span.unit', joined([showUnit(unit),
		isOfOne && about.toLowerCase() !== title.toLowerCase() && about,
		sample.was_total && 'the increase of a running total'], ' · ')));
}

/* A chart takes its place at once, and is drawn when its values are unpacked. One that is there moves. */
async function addChart(wanted, isFirst) {
	const columns = chosenColumns(wanted), key = chartKey(columns);
	const old = charts.find(each => each.key === key);
	const chart = {choice: structuredClone(old?.choice ?? wanted), columns, key};

	if (old)
		removeChart(old);
	if (!columns.length)
		return;
	const isMap = columns.length > linesMost() || columns.filter(isBucket).length > 1;
	const {legend, plot, paint, follow} = (isMap ? heatMap : lineChart)(chart);

	chart.box = element('div.chart', {tabIndex: -1},
		element('div.legend', chartHeading(chart), legend, closeButton(chart)), plot);
	byId('plots')[isFirst ? 'prepend' : 'append'](chart.box);
	charts[isFirst ? 'unshift' : 'push'](chart);
	await Promise.all(columns.flatMap(column => column.series.map(loadSeries)));
	if (chart.box.isConnected) {
		Object.assign(chart, {paint, follow});
		paint();
		follow();
	}
}

function setCharts(choices) {
	[...charts].forEach(removeChart);
	return Promise.all(choices.map(each => addChart(each, false)));
}

/* The charts of a column or a family: one for each unit that it has. */
function choicesFor(name, title) {
	const columns = columnsNamed(name);

	return [...new Set(columns.map(column => column.unit))].map(unit => choiceOf(title ??
		(columns[0].sample.role === 'measure' && capitalised(columns[0].about) || plainName(name)),
	unit, [name]));
}

/* Columns of one unit share a chart, unless each run needs a line in it. */
function choicesTogether(columns) {
	const groups = new Map();

	for (const column of columns)
		addTo(groups, report.isCompared && columns.length <= SERIES_COLOURS ? column.id : column.unit, column);
	return [...groups.values()].flatMap(group => group.length === 1 ? choicesFor(group[0].id) :
		choiceOf([...new Set(group.map(column => column.sample.name))].slice(0, 3).join(', '),
			group[0].unit, group.map(column => column.id)));
}

/* At the top of the stack, where the focus goes too. */
function showCharts(choices) {
	[...choices].reverse().forEach(each => addChart(each, true));
	goTo(charts[0]?.box ?? byId('stack'), timelines.length && charts[0]?.box || byId('charts'));
}

const columnLink = (column, text = column.name) =>
	link(text, 'Chart this column', () => showCharts(choicesFor(column.id)));

/* For a table: the name, and below it what it means. */
const described = (name, about) => [name, about && element('span.about', {title: about}, about)];

function startCharts() {
	view.painters.push(() => charts.forEach(chart => chart.paint?.()));
	view.followers.push(() => charts.forEach(chart => chart.follow?.()));
	report.firstCharts = firstCharts();
	byId('restore').onclick = () => {
		setCharts(report.firstCharts);
		rememberView();
	};
}
