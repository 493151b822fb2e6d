/* A chart of many columns: a stripe for each, in which a stronger colour is a greater value. */

const MAP_HEIGHT = 260, MAP_HEIGHT_MOST = 520, STRIPE_MOST = 16, LABEL_HEIGHT = 12;

function stripeLabel({column, run, instance, path, name}, all) {
	return all.every(other => other.path === path) ? run.host :
		all.every(other => other.name === name && other.run === run) ? instance : column.name;
}

/* Buckets go by their bounds, and the rest as people count: cpu2 before cpu10. */
function byLabel(one, other) {
	const [a, b] = [one, other].map(({label}) => {
		const [, rest, bound] = label.match(/^(.*?)\ble=([^,]+)/) ?? [null, label, 0];

		return {rest: rest.replace(/>=(?=\d)/, ''), bound: Number(String(bound).replace('Inf', 'Infinity'))};
	});

	return inNaturalOrder(a.rest, b.rest) || a.bound - b.bound;
}

/* For each pixel, the greatest value that falls in it, so that no spike is hidden. */
function gather(map) {
	const width = plotWidth(), depth = Math.min(map.stripes.length, map.height), {shift} = map.group;
	const cells = new Float64Array(width * depth).fill(NaN), scale = width / (view.end - view.begin);

	map.gaps = [];
	map.stripes.forEach(({series: {curve}}, n) => {
		const {times, values, stride} = curve, row = Math.floor(n * depth / map.stripes.length) * width;
		const from = firstFrom(times, view.begin - shift);
		const to = firstFrom(times, view.end - shift + stride);

		for (let i = from; i < to; i++) {
			const left = Math.round((times[i] - stride + shift - view.begin) * scale);
			const right = Math.max(Math.round((times[i] + shift - view.begin) * scale), left + 1);

			for (let x = Math.max(Math.min(left, width - 1), 0); x < Math.min(right, width); x++)
				if (!(cells[row + x] >= values[i]) && !Number.isNaN(values[i]))
					cells[row + x] = values[i];
		}
		map.gaps.push(findGaps(curve, from, to));
	});
	map.cells = cells;
}

/* The colours of the scale, from its least value to its greatest. */
const shadesOf = group => ['line', seriesColour(group.index), 'peak'];

function palette(group) {
	const context = element('canvas', {width: 256, height: 1}).getContext('2d');

	context.fillStyle = context.createLinearGradient(0, 0, 256, 0);
	shadesOf(group).forEach((colour, i) => context.fillStyle.addColorStop([0, 0.7, 1][i], inTheme(colour)));
	context.fillRect(0, 0, 256, 1);
	return new Uint32Array(context.getImageData(0, 0, 256, 1).data.buffer);
}

function paintMap({canvas, group, stripes, cells, gaps, height}, [least, most]) {
	const context = prepareCanvas(canvas, height + 6), width = plotWidth(), shades = palette(group);
	const image = new ImageData(width, cells.length / width), pixels = new Uint32Array(image.data.buffer);
	const small = element('canvas', {width, height: image.height}), each = height / stripes.length;

	cells.forEach((value, i) => {
		pixels[i] = shades[Math.round((value - least) / (most - least) * 255)] ?? 0;
	});
	small.getContext('2d').putImageData(image, 0, 0);
	context.imageSmoothingEnabled = false;
	context.drawImage(small, view.left, 0, width, height);
	context.textAlign = 'right';
	for (let n = 0; n < stripes.length; n += 2 ** Math.max(Math.ceil(Math.log2(LABEL_HEIGHT / each)), 0))
		context.fillText(fitLabel(context, stripes[n].short, view.left - 10), view.left - 5,
			Math.max((n + 0.5) * each, 6));
	gaps.forEach(some => paintGaps(context, some, group.shift, height + 2));
}

function paintMaps(chart) {
	let least = Infinity, most = -Infinity;

	for (const map of chart.maps) {
		gather(map);
		for (const value of map.cells) {
			least = value < least ? value : least;
			most = value > most ? value : most;
		}
	}
	const {sample, unit} = chart.columns[0];
	/* Levels, such as the hosts' power, differ by little, and a scale from zero would hide that. */
	const range = sample.kind === 'gauge' && unit !== '%' && least < most ? [least, most] :
		rangeToShow(least, most, chart.columns[0]);

	for (const map of chart.maps) {
		paintMap(map, range);
		map.scale.replaceChildren(showQuantity(range[0], chart.choice.unit), element('span.ramp',
			{style: 'background: linear-gradient(90deg, ' + shadesOf(map.group).map((colour, i) =>
				`var(--${colour}) ${[0, 70, 100][i]}%`) + ')'}),
		showQuantity(range[1], chart.choice.unit));
	}
}

/* The stripe under the mouse, or else the one that is highest at the cursor. */
function showStripe({stripes, pointed, output, group}) {
	const at = ({series: {curve}}) => curve.values[rowAt(curve, view.cursor - group.shift)];
	const {label, series} = stripes[pointed] ?? sortedBy(stripes, at, 1)[0];

	output.value = view.cursor === null ? '' :
		`${stripes[pointed] ? '' : 'highest is '}${label}: ${valueAtCursor(series)}`;
}

function newMap(group, all) {
	const stripes = all.map(series => ({series, label: stripeLabel(series, all)})).sort(byLabel);
	const each = Math.max(Math.min(Math.floor(MAP_HEIGHT / all.length), STRIPE_MOST),
		all.length * LABEL_HEIGHT > MAP_HEIGHT_MOST ? 1 : LABEL_HEIGHT);
	const map = {group, stripes, height: Math.min(each * all.length, MAP_HEIGHT_MOST),
		canvas: element('canvas.map', {tabIndex: 0}), scale: soft(), output: element('output')};
	const step = by => () => {
		map.pointed = ((map.pointed ?? (by > 0 ? -1 : 0)) + by + all.length) % all.length;
		stepCursor(0);
	};

	shortLabels(stripes.map(stripe => stripe.label)).forEach((short, i) => stripes[i].short = short);
	map.canvas.ariaLabel = 'A heat map. The up and down keys choose a stripe.';
	map.canvas.onkeydown = onKeys({ArrowDown: step(1), ArrowUp: step(-1)});
	map.canvas.onmousemove = event => map.pointed = Math.floor(event.offsetY / map.height * all.length);
	map.canvas.onmouseleave = map.canvas.onblur = () => map.pointed = undefined;
	return map;
}

function heatMap(chart) {
	chart.maps = report.groups.flatMap(group => {
		const all = chart.columns.map(column => column.series[group.index]).filter(Boolean);

		return all.length ? newMap(group, all) : [];
	});
	const key = map => [element('span', badge(map.group), map.scale), map.output];

	return {
		legend: !report.isCompared && key(chart.maps[0]),
		plot: chart.maps.map(map => [report.isCompared && element('div.legend', key(map)), map.canvas]),
		paint: () => paintMaps(chart),
		follow: () => chart.maps.forEach(showStripe),
	};
}
