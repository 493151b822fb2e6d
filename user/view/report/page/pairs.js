/* Columns that move together, each pair with the scatter of its rows. */

const TILES = 8, TILE_HEIGHT = 130;

/* The innermost phase that covers the middle of each row, by a sweep over the spans. */
function phasesOf(series) {
	const {times, stride} = series.line, phases = new Int16Array(times.length).fill(-1);

	for (const span of series.run.side.marked.spans)
		phases.fill(span.phase, firstFrom(times, span.begin + stride / 2),
			firstFrom(times, span.end + stride / 2));
	return phases;
}

function paintDot(context, x, y, isDense) {
	if (isDense)
		return context.fillRect(x - 1, y - 1, 2, 2);
	context.beginPath();
	context.arc(x, y, 2.6, 0, 2 * Math.PI);
	context.fill();
}

async function paintScatter(canvas, one, other) {
	await Promise.all([loadSeries(one), loadSeries(other)]);
	const context = prepareCanvas(canvas, TILE_HEIGHT), phases = phasesOf(one);
	const [left, width, height] = [44, canvas.clientWidth - 50, TILE_HEIGHT - 26];
	const [x, y] = [one.stats.all, other.stats.all], near = one.run.period / 2;
	const {times, values} = other.line, painted = new Uint8Array(canvas.clientWidth * TILE_HEIGHT);
	const dots = new Map(), isDense = times.length > 2000;

	context.fillStyle = LINE;
	context.fillRect(left - 4, 4, 1, height + 7);
	context.fillRect(left - 4, height + 11, width + 8, 1);
	context.fillStyle = SOFT;
	context.fillText(showShort(x.min, 3), left - 4, TILE_HEIGHT - 6);
	context.textAlign = 'right';
	context.fillText(showShort(x.max, 3), left + width + 4, TILE_HEIGHT - 6);
	context.fillText(showShort(y.max, 3), left - 8, 9);
	context.fillText(showShort(y.min, 3), left - 8, height + 6);
	for (let i = 0, j = 0; i < one.line.times.length; i++) {
		while (times[j] < one.line.times[i] - near)
			j++;
		const across = Math.round(left + (one.line.values[i] - x.min) / (x.max - x.min) * width);
		const down = Math.round(7 + height - (values[j] - y.min) / (y.max - y.min) * height);
		const place = across * TILE_HEIGHT + down;

		if (times[j] > one.line.times[i] + near || painted[place] !== 0)
			continue;
		painted[place] = 1;
		if (!dots.has(phases[i]))
			dots.set(phases[i], []);
		dots.get(phases[i]).push(place);
	}
	for (const [phase, places] of dots) {
		context.fillStyle = (report.phases.length ? phaseColour(phase) : COLOURS[0]) + 'cc';
		for (const place of places)
			paintDot(context, Math.floor(place / TILE_HEIGHT), place % TILE_HEIGHT, isDense);
	}
}

/* Never rounded up to 1. */
const showR = r => (Math.trunc(r * 1000 * (1 + 1e-12)) / 1000).toFixed(3).replace('-', '−');

function pairTile({one, other, r, rows}) {
	return element('div.card.tile',
		element('p', badge(one.run.side), element('b', `r = ${showR(r)}`),
			element('span.soft', ` over ${counted(rows, 'row')} · `),
			element('button.plain.link', {onclick: () => chartColumns([one.column, other.column])},
				'chart both')),
		element('p', '↑ ', other.column.name), element('canvas'),
		element('p', {style: 'text-align: right'}, one.column.name, ' →'));
}

/* One quantity that three tools report would otherwise fill the page. */
function varied(pairs) {
	const seen = new Set();

	return pairs.filter(({one, other}) => {
		const isNew = !seen.has(one.column) && !seen.has(other.column);

		if (isNew)
			seen.add(one.column).add(other.column);
		return isNew;
	});
}

function showPairs() {
	const pairs = report.pairs.map(([one, other, r, rows]) =>
		({one: report.series[one], other: report.series[other], r, rows}))
		.sort((a, b) => Math.abs(b.r) - Math.abs(a.r));
	const filter = element('input', {id: 'pairs-filter', type: 'search',
		placeholder: 'What moves with this column?', ariaLabel: 'Find a column’s partners'});
	const box = element('div');
	const show = () => {
		const matches = matcher(filter.value);
		const found = !filter.value.trim() ? varied(pairs) : pairs.filter(({one, other}) =>
			matches(one.column.name) || matches(other.column.name));
		const tiles = found.slice(0, TILES).map(pairTile), rest = found.slice(TILES, TILES + 100);

		box.replaceChildren(element('div.tiles', tiles));
		if (!found.length)
			box.append(hint('No pair has an r beyond ±0.5 over at least 8 rows.'));
		if (rest.length)
			box.append(element('details', element('summary', counted(rest.length, 'weaker pair')),
				table(['<Column', '<Moves with', 'r', 'Rows'], rest.map(({one, other, r, rows}) =>
					[[badge(one.run.side), columnLink(one.column)], columnLink(other.column),
						showR(r), WHOLE.format(rows)]))));
		return Promise.all(tiles.map((tile, i) =>
			paintScatter(tile.querySelector('canvas'), found[i].one, found[i].other)));
	};

	filter.oninput = show;
	byId('pairs').append(element('div.tools', element('div.search', filter)), box,
		hint('Pearson’s r between columns of different collectors, over the barriers at which ' +
			'both have a value. A dot is a row, in the colour of its phase. Two columns that ' +
			'follow the same phases move together without either causing the other.'));
	return show();
}
