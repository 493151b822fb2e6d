/*
 * The model that report_page.c writes. A side is one run, or several hosts' runs joined; sides are
 * compared. A column is one name, with at most one series on each side. Times are in seconds from
 * the side's first row.
 */

const report = {sides: [], columns: [], series: []};
const unpacked = new Map();

const fromBase64 = Uint8Array.fromBase64 ?? (text => {
	const packed = atob(text), bytes = new Uint8Array(packed.length);

	for (let i = 0; i < packed.length; i++)
		bytes[i] = packed.charCodeAt(i);
	return bytes;
});

function unpack(id) {
	return new Response(new Response(fromBase64(byId(id).textContent)).body
		.pipeThrough(new DecompressionStream('gzip')));
}

/*
 * Splitting a string would take most of the time that a long run takes to open. Up to 15 digits, a
 * whole number divided by a power of ten is exactly what Number() gives.
 */
function parseNumbers(buffer) {
	const [COMMA, MINUS, POINT, ZERO] = [...',-.0'].map(letter => letter.charCodeAt(0));
	const bytes = new Uint8Array(buffer), decoder = new TextDecoder();
	let count = 0;

	for (let at = 0; at < bytes.length; at++)
		count += bytes[at] === COMMA ? 1 : 0;
	const numbers = new Float64Array(count);

	for (let i = 0, at = 0; i < count; i++, at++) {
		const start = at, sign = bytes[at] === MINUS ? -1 : 1;
		let digits = 0, scale = 0, isPlain = true;

		for (at += sign < 0 ? 1 : 0; bytes[at] !== COMMA; at++) {
			if (bytes[at] === POINT) {
				scale = 1;
				continue;
			}
			isPlain &&= bytes[at] >= ZERO && bytes[at] <= ZERO + 9;
			digits = digits * 10 + (bytes[at] - ZERO);
			scale *= 10;
		}
		numbers[i] = at === start ? NaN : isPlain && at - start <= 15 ?
			sign * digits / (scale || 1) : Number(decoder.decode(bytes.subarray(start, at)));
	}
	return numbers;
}

function addUp(steps) {
	for (let i = 0, sum = 0; i < steps.length; i++)
		steps[i] = (sum += steps[i]) / 1e6;
	return steps;
}

function loadBlock(id, finish = numbers => numbers) {
	if (!unpacked.has(id))
		unpacked.set(id, unpack(id).arrayBuffer().then(parseNumbers).then(finish));
	return unpacked.get(id);
}

const loadTimes = id => loadBlock(id, addUp);

/* Gives the series its `line`: times, and a value at each, which is NaN where it is missing. */
async function loadSeries(series) {
	const [times, some] = await Promise.all([loadTimes(series.track.times),
		loadBlock(series.values)]);
	const {errors} = series.track, hasLife = series.instance || series.was_total;
	const sampled = hasLife ? await loadBlock(errors.values) : [];
	const start = series.first + (series.was_total ? 1 : 0), end = series.first + some.length;

	if (series.line)
		return;
	series.line = {
		times,
		values: new Float64Array(times.length).fill(NaN),
		stride: series.track.every * series.run.period,
		isWindowed: series.kind !== 'gauge',
		/* A process that has not started, or has ended, is not a gap. */
		isAbsent: i => (i < start || i >= end) && Number.isFinite(sampled[i - errors?.first]),
	};
	series.line.values.set(some, series.first);
}

function addSide(runs, index) {
	const hosts = runs.map(run => run.summary.host);
	const side = {
		index,
		runs,
		letter: index < 26 ? String.fromCharCode(65 + index) : String(index + 1),
		first: Math.min(...runs.map(run => run.first - run.period)),
		last: Math.max(...runs.map(run => run.last)),
		period: runs[0].period,
		shift: 0,
	};

	runs.forEach((run, i) => {
		const earlier = hosts.slice(0, i).filter(host => host === hosts[i]).length;

		run.side = side;
		run.label = (hosts[i] || 'run') + (earlier ? `-${earlier + 1}` : '');
		run.prefix = runs.length > 1 ? run.label + '.' : '';
		run.spans = run.marks.filter(mark => 'end' in mark).sort((a, b) => a.depth - b.depth);
	});
	side.marked = runs.find(run => run.spans.length) ?? runs[0];
	side.name = runs.length === 1 ? runs[0].name.replace(/(.)\/+$/, '$1') :
		runs.length <= 3 ? runs.map(run => run.label).join(', ') : `${runs.length} hosts`;
	report.sides.push(side);
}

function addColumns(run, columns) {
	const tracks = new Map(run.tracks.map(track => [track.name, track]));

	for (const series of run.series) {
		const name = (series.path === 'joint_skew_us' ? '' : run.prefix) + series.path;
		/* Values in different units can't be compared, so they are different columns. */
		const key = JSON.stringify([name, series.unit, series.own]);

		if (!columns.has(key))
			columns.set(key, {name, key, sample: series, series: []});
		Object.assign(series, {run, track: tracks.get(series.collector), column: columns.get(key)});
		series.column.series[run.side.index] = series;
		if (series.own && series.name === 'error_us')
			series.track.errors = series;
		report.series[series.id] = series;
	}
}

async function loadReport() {
	const model = await unpack('model').json(), columns = new Map();
	const count = Math.max(...model.runs.map(run => run.side)) + 1;

	Object.assign(report, model);
	Array.from({length: count}, (_, side) => model.runs.filter(run => run.side === side))
		.forEach(addSide);
	model.runs.forEach(run => addColumns(run, columns));
	report.columns = [...columns.values()];
	report.isCompared = count > 1;
}

const varies = series => series.stats.all && series.stats.all.min !== series.stats.all.max;
const badge = side => report.isCompared ? element('span.badge', side.letter) : '';
const lettered = (side, text) => report.isCompared ? `${side.letter} ${text}`.trim() : text;

function unitOf(series) {
	return showUnit(series.unit) + (series.kind === 'count' ? ' per row' : '');
}

/* The time that a side spent in a phase, counting once what several of the runs marked. */
function phaseExtent(side, phase, runs = side.runs) {
	const spans = runs.flatMap(run => run.spans.filter(span => span.phase === phase))
		.sort((a, b) => a.begin - b.begin);
	let length = 0, times = 0, reached = -Infinity;

	if (phase === 'all')
		return {begin: side.first, length: side.last - side.first, times: 1};
	for (const span of spans) {
		times += span.begin >= reached;
		length += Math.max(span.end - Math.max(span.begin, reached), 0);
		reached = Math.max(reached, span.end);
	}
	return spans.length ? {begin: spans[0].begin, length, times, span: spans[0]} : null;
}
