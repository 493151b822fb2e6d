/* A line's points for a chart of a given width. No extreme and no gap is ever left out. */

/* The index of the first time that is not before `time`. */
function firstFrom(times, time) {
	let low = 0, high = times.length;

	while (low < high) {
		const middle = (low + high) >> 1;

		if (times[middle] < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Whole rows are missing before this one. */
const followsHole = ({times, stride}, i) => i > 0 && times[i] - times[i - 1] > 1.5 * stride;

/* The row whose window holds a time, or -1. */
function rowAt(line, time) {
	const i = firstFrom(line.times, time);

	return line.times[i] - time < line.stride ? i : -1;
}

function findGaps(line, from, to) {
	const {times, values, stride} = line, gaps = [];
	const lead = line.isWindowed ? stride : stride / 2;
	const add = (begin, end) => {
		if (gaps.length && begin - gaps.at(-1)[1] < stride / 2)
			gaps.at(-1)[1] = end;
		else
			gaps.push([begin, end]);
	};

	for (let i = from; i < to; i++) {
		if (i > from && followsHole(line, i))
			add(times[i - 1] + stride - lead, times[i] - lead);
		if (Number.isNaN(values[i]) && !line.isAbsent?.(i))
			add(times[i] - lead, times[i] + stride - lead);
	}
	return gaps;
}

function everyPoint(line, from, to) {
	const {times, values, stride} = line, points = [];

	for (let i = from; i < to; i++) {
		const isAfterHole = followsHole(line, i);

		if (isAfterHole)
			points.push([times[i - 1] + stride / 4, NaN]);
		if (line.isWindowed)
			points.push([(i > 0 && !isAfterHole ? times[i - 1] :
				Math.max(times[i] - stride, line.begin ?? -Infinity)) + stride * 1e-4, values[i]]);
		points.push([Math.min(times[i], line.end ?? Infinity), values[i]]);
	}
	return points;
}

/* Each pixel's least and greatest value, in their order, and then a break if it has a gap. */
function extremePoints(line, from, to, begin, pixel) {
	const {times, values} = line, points = [];

	for (let i = from; i < to;) {
		const left = begin + Math.floor((times[i] - begin) / pixel) * pixel;
		let least = -1, most = -1, hasGap = false;

		do {
			hasGap ||= Number.isNaN(values[i]) || (i + 1 < to && followsHole(line, i + 1));
			if (values[i] < (values[least] ?? Infinity))
				least = i;
			if (values[i] > (values[most] ?? -Infinity))
				most = i;
		} while (++i < to && times[i] < left + pixel);
		if (least >= 0)
			points.push([left + pixel * 0.3, values[Math.min(least, most)]],
				[left + pixel * 0.6, values[Math.max(least, most)]]);
		if (hasGap)
			points.push([left + pixel * 0.9, NaN]);
	}
	return points;
}

/* Returns points of [time, value], where NaN breaks the line, and gaps of [begin, end]. */
function thin(line, begin, end, width) {
	const from = Math.max(firstFrom(line.times, begin) - 1, 0);
	const to = Math.min(firstFrom(line.times, end) + 1, line.times.length);

	return {
		points: to - from <= width ? everyPoint(line, from, to) :
			extremePoints(line, from, to, begin, (end - begin) / width),
		gaps: findGaps(line, from, to),
	};
}
