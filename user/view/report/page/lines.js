/* A chart with a line for each column, or for each group. Several trials give a median in a band. */

/* Dygraphs wants one row for each x. Null is another line's point, and NaN a gap. */
function mergePoints(lines) {
	const rows = new Map();

	lines.forEach((line, i) => {
		for (const [time, value] of line.points) {
			const x = time + line.series.run.group.shift;

			if (!rows.has(x))
				rows.set(x, [x, ...lines.map(() => null)]);
			rows.get(x)[i + 1] = value;
		}
	});
	return rows.size ? [...rows.values()].sort((a, b) => a[0] - b[0]) :
		[[view.begin, ...lines.map(() => null)]];
}

function valueRange(chart) {
	let least = Infinity, most = -Infinity;

	for (const [, value] of chart.lines.flatMap(line => [...line.points, ...line.lows, ...line.highs])) {
		least = value < least ? value : least;
		most = value > most ? value : most;
	}
	[least, most] = rangeToShow(least, most, chart.columns[0]);
	return [least - (most - least) * 0.06, most + (most - least) * 0.08];
}

/* The least and the greatest values have their points at the same times. */
function paintBand(context, graph, {series, lows, highs, colour}) {
	const corner = ([time, value]) => [toPixel(time + series.run.group.shift), graph.toDomYCoord(value)];

	context.beginPath();
	for (let i = 1; i < lows.length; i++) {
		const corners = [lows[i - 1], lows[i], highs[i], highs[i - 1]].map(corner);

		if (corners.every(([, y]) => Number.isFinite(y)))
			corners.forEach(([x, y], n) => context[n ? 'lineTo' : 'moveTo'](x, y));
	}
	context.fillStyle = inTheme(colour) + '30';
	context.fill();
}

function paintUnder(chart, context, area, graph) {
	paintBackground(context, area.y, area.h);
	context.save();
	context.clip(new Path2D(`M${area.x} ${area.y}h${area.w}v${area.h}h${-area.w}z`));
	for (const line of chart.lines) {
		paintBand(context, graph, line);
		paintGaps(context, line.gaps, line.series.run.group.shift, area.y + area.h - 3);
	}
	context.restore();
}

function graphOptions(chart, isDense) {
	const isBinary = /^B(\/s)?$/.test(chart.choice.unit);

	return {
		labels: ['time', ...chart.lines.map((_, i) => `line${i}`)],
		dateWindow: [view.begin, view.end],
		valueRange: valueRange(chart),
		strokeWidth: isDense ? 1 : 1.6,
		/* A dense line is a band, which must not cover the others. Dashes tell runs apart in print. */
		series: Object.fromEntries(chart.lines.map((line, i) => [`line${i}`, {
			color: inTheme(line.colour) + (isDense && chart.lines.length > 1 ? 'a0' : ''),
			strokePattern: line.series.run.group.index > 0 && !isDense ? [5, 2] : null,
		}])),
		legend: 'never',
		interactionModel: {},
		highlightCircleSize: 0,
		connectSeparatedPoints: true,
		pointSize: 2,
		rightGap: RIGHT,
		gridLineColor: inTheme('line'),
		gridLineWidth: 1,
		axisLineColor: 'transparent',
		underlayCallback: (...given) => paintUnder(chart, ...given),
		axes: {
			x: {drawAxis: false, drawGrid: false},
			y: {
				/* Dygraphs adds twice its tick size of 3. */
				axisLabelWidth: view.left - 6,
				pixelsPerLabel: 20,
				labelsKMG2: isBinary,
				axisLabelFormatter: value => showShort(value, 10, isBinary),
			},
		},
	};
}

function paintLines(chart) {
	chart.lines.forEach((line, i) => {
		const {shift} = line.series.run.group, {low, curve, high} = line.series;
		const inSight = values => values && !chart.choice.off.includes(i) ?
			thin(values, view.begin - shift, view.end - shift, plotWidth()) : {points: [], gaps: []};

		Object.assign(line, inSight(curve), {lows: inSight(low).points, highs: inSight(high).points});
	});
	const rows = mergePoints(chart.lines), options = graphOptions(chart, rows.length > plotWidth());

	if (chart.graph && chart.graph.getArea().w !== plotWidth())
		chart.graph.resize();
	if (chart.graph)
		chart.graph.updateOptions({...options, file: rows});
	else
		chart.graph = new Dygraph(chart.plot, rows, options);
}

function showValues(chart) {
	for (const {series, output} of chart.lines)
		output.value = view.cursor === null ? '' : valueAtCursor(series) + (!series.band ? '' :
			` (${valueAtCursor(series, series.low)} to ${valueAtCursor(series, series.high)})`);
}

function lineLabel({columns}, {column, run, path, role, instance}) {
	if (report.isCompared)
		return lettered(run.group, run.group.name);
	if (columns.length > 1 && columns.every(each => each.sample.path === path))
		return run.host;
	return role === 'program' && columns.every(each => each.sample.role === role) ? instance : column.name;
}

function legendEntry(chart, line, place) {
	const {choice: chosen} = chart, press = () =>
		button.setAttribute('aria-pressed', !chosen.off.includes(place));
	const button = element('button.plain', {
		title: joined([line.series.column.name, line.series.column.about], ': ') +
			'\nClick to hide or show this line.',
		onclick: () => {
			chosen.off = chosen.off.includes(place) ? chosen.off.filter(each => each !== place) :
				[...chosen.off, place];
			press();
			chart.paint?.();
			rememberView();
		},
	}, swatch(line.colour), lineLabel(chart, line.series), line.output);

	press();
	return button;
}

function lineChart(chart) {
	chart.plot = element('div.plot', {style: 'width: 100%'});
	chart.lines = chart.columns.flatMap((column, i) => column.series.filter(Boolean).map(series => ({
		series,
		colour: seriesColour(report.isCompared ? series.run.group.index : i),
		output: element(series.band ? 'output.wide' : 'output'),
	})));
	return {
		legend: chart.lines.map((line, place) => legendEntry(chart, line, place)),
		plot: chart.plot,
		paint: () => paintLines(chart),
		follow: () => showValues(chart),
	};
}
