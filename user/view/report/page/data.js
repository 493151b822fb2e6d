/* Unpacks the blocks that blocks.c writes. */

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

/* Gives the series its `line`, and the `curve` to draw. Over several trials that lies between `low` and `high`. */
async function loadSeries(series) {
	const {errors} = series.track, hasLife = series.instance || series.was_total;
	const [times, some, sampled, bands] = await Promise.all([loadTimes(series.track.times),
		loadBlock(series.values), hasLife && errors ? loadBlock(errors.values) : [],
		series.band && loadBlock(series.band)]);
	const isOutside = i => i < series.first || i >= series.first + some.length;

	if (series.line)
		return;
	/* A value at each time, which is NaN where it is missing. */
	series.line = {
		times,
		values: new Float64Array(times.length).fill(NaN),
		stride: series.track.every * series.run.period,
		begin: series.run.begin,
		end: series.run.end,
		isWindowed: series.kind !== 'gauge',
		/* A process or a benchmark that has not started, or has ended, is not a gap. */
		isAbsent: i => isOutside(i) && (!errors?.stats.all || Number.isFinite(sampled[i - errors.first])),
	};
	series.line.values.set(some, series.first);
	const part = n => ({...series.line, values: bands.subarray(n * times.length, (n + 1) * times.length)});

	series.curve = series.line;
	for (const [i, key] of bands ? ['low', 'curve', 'high'].entries() : [])
		Object.defineProperty(series, key, {get: () => part(3 * bandPlace() + i)});
}
