/* Runs in a report's page, for report_test.sh. Returns "ok", or what is wrong and its seed. */

let seed = 1;
const random = () => (seed = seed * 48271 % 2147483647) / 2147483647;
const pick = most => Math.floor(random() * most);

for (let round = 0; round < 200; round++) {
	const began = seed, count = 1 + pick(20000), width = 50 + pick(1500);
	const times = new Float64Array(count), values = new Float64Array(count);

	for (let i = 0; i < count; i++) {
		times[i] = (times[i - 1] ?? 0) + (random() < 0.001 ? 2 + pick(50) : 1);
		values[i] = random() < 0.002 ? NaN : (random() - 0.5) * (random() < 0.002 ? 1e6 : 1);
	}
	const begin = random() * times.at(-1), end = begin + random() ** 3 * times.at(-1) + 0.01;
	const near = Math.max((end - begin) / width, 1);
	const {points, gaps} = thin({times, values, stride: 1, isWindowed: round % 2}, begin, end, width);
	const xs = points.map(([time]) => time);

	if (xs.some((x, i) => x < xs[i - 1]) || xs.length > 3 * width + 9)
		return `seed ${began}: the points are out of order, or too many`;
	for (let i = firstFrom(times, begin); times[i] <= end; i++) {
		const isAfterHole = times[i - 1] >= begin && times[i] - times[i - 1] > 1;
		const around = time => points.slice(firstFrom(xs, time - near), firstFrom(xs, time + near * 1.001))
			.map(([, value]) => value);
		const isBroken = time => around(time).some(Number.isNaN) &&
			gaps.some(([from, to]) => from <= time && time <= to);

		if ((Number.isNaN(values[i]) && !isBroken(times[i])) ||
		    (isAfterHole && !isBroken(times[i - 1] + 0.5)))
			return `seed ${began}: the gap at row ${i} is hidden`;
		if (!Number.isNaN(values[i]) && !(around(times[i]).some(value => value >= values[i]) &&
		    around(times[i]).some(value => value <= values[i])))
			return `seed ${began}: row ${i} lies outside what is drawn`;
	}
}

/* And on the canvas: one spike between two gaps, and one gap, among 500,000 rows. */
const [chart] = charts, rows = 500000;

for (const line of chart.lines)
	line.series.curve = line.series.line = {times: Float64Array.from({length: rows}, (_, i) => i),
		values: new Float64Array(rows).fill(1), stride: 1, isWindowed: true};
chart.lines[0].series.line.values.set([NaN, 100, NaN], 123455);
chart.lines[0].series.line.values[400000] = NaN;
report.groups[0].end = rows;
setRange(0, rows);

const pixel = (time, y) => {
	const {data} = chart.graph.hidden_.getContext('2d').getImageData(toPixel(time) - 2, y, 5, 1);

	return [0, 4, 8, 12, 16].map(at => data.slice(at, at + 4));
};
const area = chart.graph.getArea();
const hasLine = time => pixel(time, chart.graph.toDomYCoord(95))
	.some(([red, , blue, alpha]) => blue > red + 100 && alpha > 80);
const hasTick = time => pixel(time, area.y + area.h - 2).some(([red, , blue]) => red > blue + 100);

return hasLine(123456) && !hasLine(200000) && hasTick(400000) && !hasTick(300000) ? 'ok' :
	'the canvas lacks the spike or the gap';
