/* What stands above the charts: the phases and marks of each run, and the time axis. */

const LANE = 19, LANES_MOST = 5, RIBBONS_MOST = 4, RIBBONS_HEIGHT = 240;

const utcOffset = () => view.isUtc ? report.runs[0].origin_ms / 1000 : 0;

function tickStep() {
	const least = (view.end - view.begin) / plotWidth() * 90;
	const decade = 10 ** Math.floor(Math.log10(least));

	if (least <= 10)
		return decade * [1, 2, 5, 10].find(step => step * decade >= least);
	return [15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200]
		.find(step => step >= least) ?? Math.ceil(least / 86400) * 86400;
}

function ticks() {
	const step = tickStep(), offset = utcOffset() % 86400, times = [];

	for (let n = Math.ceil((view.begin + offset) / step); n * step - offset <= view.end; n++)
		times.push(n * step - offset);
	return times;
}

function showTime(time, step) {
	const decimals = Math.min(Math.max(Math.ceil(-Math.log10(step) - 1e-9), 0), 6);
	const clock = view.isUtc ? ((time + utcOffset() % 86400) % 86400 + 86400) % 86400 : time;
	const [digits, fraction] = Math.abs(clock).toFixed(decimals).split('.');
	const whole = Number(digits), pad = number => String(Math.floor(number)).padStart(2, '0');
	const sign = clock < 0 && (whole || Number(fraction)) ? '−' : '';
	const tail = fraction ? '.' + fraction : '';

	if (view.isUtc && step >= 43200)
		return showDate(Math.round(time + utcOffset()) * 1000).slice(5, 16);
	if (view.isUtc || view.end >= 3600)
		return `${sign}${pad(whole / 3600)}:${pad(whole % 3600 / 60)}:${pad(whole % 60)}${tail}`;
	if (view.end >= 180)
		return `${sign}${Math.floor(whole / 60)}:${pad(whole % 60)}${tail}`;
	return `${sign}${whole}${tail} s`;
}

function paintAxis() {
	const context = prepareCanvas(byId('axis'), 24);

	context.textAlign = 'center';
	for (const time of ticks()) {
		const text = showTime(time, tickStep()), half = context.measureText(text).width / 2;

		if (view.cursor === null || Math.abs(toPixel(time) - toPixel(view.cursor)) > 2 * half + 20)
			context.fillText(text, Math.min(toPixel(time), view.width - half - 2), 11);
		context.fillRect(Math.round(toPixel(time)), 20, 1, 4);
	}
	if (view.cursor === null)
		return;
	const text = showTime(view.cursor + leadGroup().period / 2, tickStep() / 100);
	const width = context.measureText(text).width + 12;
	const middle = Math.min(toPixel(view.cursor), view.width - width / 2);

	context.fillStyle = inTheme('ink');
	context.fillRect(middle - width / 2, 2, width, 18);
	context.fillStyle = inTheme('card');
	context.fillText(text, middle, 11.5);
}

/* Calls back with the pixels of each span in sight, but only once for those in the same place. */
function eachSpan(run, paint) {
	let last = '';

	for (const span of run.spans) {
		const begin = span.begin + run.group.shift, end = span.end + run.group.shift;
		const left = Math.round(clampedPixel(begin)), right = Math.round(clampedPixel(end));

		if (end < view.begin || begin > view.end || last === `${span.depth} ${left} ${right}`)
			continue;
		last = `${span.depth} ${left} ${right}`;
		paint(span, left, Math.max(right - left, 1));
	}
}

/* The innermost phases and the grid, behind a chart. Those of several runs do not coincide. */
function paintBackground(context, top, height) {
	const run = report.groups[0].marked;

	context.save();
	if (!report.isCompared && report.runs.every(each => each === run || !each.spans.length))
		eachSpan(run, (span, left, width) => {
			context.clearRect(left, top, width, height);
			context.fillStyle = inTheme(phaseColour(span.phase)) + '1c';
			context.fillRect(left, top, width, height);
		});
	context.fillStyle = inTheme('ink') + '14';
	for (const time of ticks())
		context.fillRect(Math.round(toPixel(time)), top, 1, height);
	context.restore();
}

const laneOf = span => Math.min(span.depth, LANES_MOST - 1);
const showFields = mark => Object.entries(mark.fields ?? {}).map(([key, value]) =>
	`${key}=${typeof value === 'object' ? JSON.stringify(value) : value}`).join(' ');

function paintInstants(context, run, instants, middle) {
	const places = instants.map(mark => Math.round(toPixel(mark.begin + run.group.shift)));

	context.fillStyle = inTheme('ink');
	places.forEach((x, i) => {
		const room = Math.min(places[i + 1] ?? Infinity, view.width) - x - 14;

		if (x < view.left || x > view.left + plotWidth() || x === places[i - 1])
			return;
		context.fill(new Path2D(`M${x} ${middle - 4}l4 4l-4 4l-4 -4z`));
		if (room > 20)
			context.fillText(fitText(context, instants[i].name, room), x + 7, middle);
	});
}

function paintRibbon(canvas, run, {label, lane, lanes, instants}) {
	const context = prepareCanvas(canvas, (lanes + (instants.length > 0)) * lane + (lane < LANE ? 0 : 2));

	if (lane >= LABEL_HEIGHT)
		context.fillText(fitLabel(context, label, view.left - 14), 10, lane / 2);
	eachSpan(run, (span, left, width) => {
		context.fillStyle = inTheme(phaseColour(span.phase)) + '70';
		context.fillRect(left, laneOf(span) * lane, Math.max(width - 1, 1), lane - 2);
		context.fillStyle = inTheme('ink');
		if (width > 20 && lane >= LABEL_HEIGHT)
			context.fillText(fitText(context, span.name, width - 8), left + 5,
				(laneOf(span) + 0.5) * lane - 0.5);
	});
	paintInstants(context, run, instants, (lanes + 0.5) * lane);
}

function addRibbon(run, label, lane) {
	const canvas = byId('ribbons').appendChild(element('canvas'));
	const instants = run.marks.filter(mark => !('end' in mark));
	const lanes = run.spans.length ? laneOf(run.spans.at(-1)) + 1 : 0;
	const markAt = event => {
		const depth = Math.floor(event.offsetY / lane), time = toTime(event) - run.group.shift;
		const near = (view.end - view.begin) / plotWidth() * 4;

		return depth >= lanes ? instants.find(mark => Math.abs(mark.begin - time) <= near) :
			run.spans.find(span => laneOf(span) === depth && time >= span.begin - near / 4 &&
				time <= span.end + near / 4);
	};

	canvas.onmousemove = event => {
		const mark = markAt(event);

		canvas.style.cursor = mark ? 'pointer' : '';
		canvas.title = !mark ? '' : [run.host || report.isCompared && run.group.name, mark.name,
			'end' in mark && showDuration(mark.end - mark.begin),
			mark.never_ended && 'never ended', showFields(mark)].filter(Boolean).join(' · ');
	};
	canvas.addEventListener('pick', event => {
		const mark = markAt(event);
		const nth = run.extents[mark?.phase]?.findIndex(([, end]) => end > mark.begin + 1e-9) + 1;

		if (nth > 0 && (report.runs.length > 1 || run.extents[mark.phase][nth - 1][0] >= mark.begin - 1e-9))
			zoomToPhase(mark.phase, nth);
		else if (mark)
			zoomTo(mark.begin + run.group.shift, (mark.end ?? mark.begin) + run.group.shift);
	});
	view.painters.push(() => paintRibbon(canvas, run, {label, lane, lanes, instants}));
}

function startRuler() {
	const marked = report.runs.filter(run => run.marks.length);
	const lane = Math.min(Math.max(Math.floor(RIBBONS_HEIGHT / marked.length), 4), LANE);

	shortLabels(marked.map(run => run.host || (report.isCompared ? run.group.name : 'Phases')))
		.forEach((label, i) => addRibbon(marked[i], lettered(marked[i].group, label), lane));
	/* Many would cover the charts, so they scroll away. */
	if (marked.length > RIBBONS_MOST)
		byId('stack').prepend(byId('ribbons'));
	view.followers.push(paintAxis);
}
