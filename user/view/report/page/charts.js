/* The stack of charts. Each has columns of one unit, and a line for each on each side. */

const LINES_MOST = 16;
const charts = [];

/* Dygraphs wants one row for each x. Null is another line's point, and NaN a gap. */
function mergePoints(lines) {
	const rows = new Map();

	lines.forEach((line, i) => {
		for (const [time, value] of line.points) {
			const x = time + line.series.run.side.shift;

			if (!rows.has(x))
				rows.set(x, [x, ...lines.map(() => null)]);
			rows.get(x)[i + 1] = value;
		}
	});
	return rows.size ? [...rows.values()].sort((a, b) => a[0] - b[0]) :
		[[view.begin, ...lines.map(() => null)]];
}

/* Zero is in sight unless that would flatten a level that changes only a little. */
function valueRange(lines) {
	let least = Infinity, most = -Infinity;

	for (const line of lines) {
		for (const [, value] of line.points) {
			least = value < least ? value : least;
			most = value > most ? value : most;
		}
	}
	if (least > most || (least === 0 && most === 0))
		return [-0.03, 1];
	if (least === most || least < most * 0.9)
		[least, most] = [Math.min(least, 0), Math.max(most, 0)];
	return [least - (most - least) * 0.06, most + (most - least) * 0.08];
}

function paintUnder(chart, context, area) {
	paintBackground(context, area.y, area.h);
	context.fillStyle = BAD;
	for (const line of chart.lines) {
		for (const gap of line.gaps) {
			const [begin, end] = gap.map(time => time + line.series.run.side.shift);

			if (end > view.begin && begin < view.end)
				context.fillRect(clampedPixel(begin), area.y + area.h - 3,
					Math.max(clampedPixel(end) - clampedPixel(begin), 2), 3);
		}
	}
}

function makeGraph(chart, rows, options) {
	return new Dygraph(chart.plot, rows, {
		...options,
		labels: ['time', ...chart.lines.map((_, i) => `line${i}`)],
		legend: 'never',
		interactionModel: {},
		highlightCircleSize: 0,
		connectSeparatedPoints: true,
		pointSize: 2,
		rightGap: RIGHT,
		gridLineColor: LINE,
		gridLineWidth: 1,
		axisLineColor: 'transparent',
		underlayCallback: (context, area) => paintUnder(chart, context, area),
		axes: {
			x: {drawAxis: false, drawGrid: false},
			y: {
				/* Dygraphs adds twice its tick size of 3. */
				axisLabelWidth: LEFT - 6,
				pixelsPerLabel: 24,
				axisLabelFormatter: value => showShort(value, 8),
			},
		},
	});
}

function paintChart(chart) {
	for (const line of chart.lines) {
		const shift = line.series.run.side.shift;

		Object.assign(line, line.isOff ? {points: [], gaps: []} :
			thin(line.series.line, view.begin - shift, view.end - shift, plotWidth()));
	}
	const rows = mergePoints(chart.lines), isDense = rows.length > plotWidth();
	const options = {
		dateWindow: [view.begin, view.end],
		valueRange: valueRange(chart.lines),
		strokeWidth: isDense ? 1 : 1.5,
		/* A dense line is a band, which must not cover the others. */
		series: Object.fromEntries(chart.lines.map((line, i) => [`line${i}`, {
			color: line.colour + (isDense && chart.lines.length > 1 ? 'a0' : ''),
			strokePattern: line.isDashed ? [4, 3] : null,
		}])),
	};

	if (chart.graph && chart.graph.getArea().w !== plotWidth())
		chart.graph.resize();
	if (chart.graph)
		chart.graph.updateOptions({...options, file: rows});
	else
		chart.graph = makeGraph(chart, rows, options);
}

function showValues(chart) {
	for (const {series, output} of chart.lines) {
		const row = view.cursor === null ? -1 :
			rowAt(series.line, view.cursor - series.run.side.shift);
		const value = series.line.values[row];

		output.value = view.cursor === null ? '' : !Number.isFinite(value) ? '–' :
			Math.abs(value) >= 1e7 ? showShort(value) : EXACT.format(value);
	}
}

function legendEntry(chart, line) {
	const {series} = line;

	line.output = element('output');
	return element('button.plain', {
		title: 'Hide or show this line',
		onclick: event => {
			line.isOff = event.currentTarget.classList.toggle('off');
			paintChart(chart);
		},
	}, swatch(line.isDashed ? `linear-gradient(90deg, ${line.colour} 35%, #fff 0 65%, ` +
		`${line.colour} 0)` : line.colour),
	lettered(series.run.side, series.column.name), line.output);
}

function removeChart(chart) {
	chart.graph.destroy();
	chart.box.remove();
	charts.splice(charts.indexOf(chart), 1);
	rememberCharts();
}

/* The colours tell a chart's columns apart, or else its sides. Only the first side is solid. */
function linesOf(columns) {
	return columns.flatMap((column, i) => column.series.filter(Boolean).map(series => ({
		series,
		colour: COLOURS[(columns.length > 1 ? i : series.run.side.index) % COLOURS.length],
		isDashed: series.run.side.index > 0,
	})));
}

/* The chart takes its place at once, and is drawn when its values are unpacked. */
async function addChart(columns, title, isFirst = false) {
	const {sample} = columns[0];
	const chart = {columns, title, lines: linesOf(columns), plot: element('div.plot')};

	chart.box = element('div.chart', element('div.legend',
		element('h3', title || sample.name, element('span.unit', unitOf(sample) +
			(sample.was_total ? ', from a running total' : ''))),
		chart.lines.map(line => legendEntry(chart, line)),
		element('button.plain.close', {title: 'Remove this chart',
			onclick: () => removeChart(chart)}, '×')), chart.plot);
	chart.plot.style.width = '100%';
	chart.box.chart = chart;
	byId('plots')[isFirst ? 'prepend' : 'append'](chart.box);
	await Promise.all(chart.lines.map(line => loadSeries(line.series)));
	charts.push(chart);
	paintChart(chart);
}

/* The address holds the choice of charts, so that a reload or a link shows the same. */
function rememberCharts() {
	const chosen = [...byId('plots').children].map(({chart}) =>
		[chart.title ?? '', ...chart.columns.map(column => column.name)]);

	history.replaceState(null, '', '#show=' + encodeURIComponent(JSON.stringify(chosen)));
}

function rememberedCharts() {
	try {
		return JSON.parse(decodeURIComponent(location.hash.match(/^#show=(.*)/)[1]))
			.map(([title, ...names]) => ({
				title: String(title),
				columns: report.columns.filter(column => names.includes(column.name)),
			})).filter(chart => chart.columns.length);
	} catch {
		return null;
	}
}

/* At the top of the stack, with those of a unit together. */
async function chartColumns(columns) {
	const groups = new Map();

	for (const column of columns) {
		const unit = unitOf(column.sample);

		groups.set(unit, [...groups.get(unit) ?? [], column]);
	}
	await Promise.all([...groups.values()].reverse().map(group => addChart(group,
		[...new Set(group.map(column => column.sample.name))].slice(0, 3).join(', '), true)));
	rememberCharts();
	byId('charts').scrollIntoView();
}

const columnLink = column => element('button.plain.link',
	{title: 'Chart this column', onclick: () => chartColumns([column])}, column.name);

function startCharts() {
	view.painters.push(() => charts.forEach(paintChart));
	view.followers.push(() => charts.forEach(showValues));
	return Promise.all((rememberedCharts() ?? firstCharts())
		.map(({columns, title}) => addChart(columns, title)));
}
