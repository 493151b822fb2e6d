/* The time axis that everything in the stack shares: its range, its cursor, and the gestures. */

/* Pixels beside the plots. */
const LEFT = 96, RIGHT = 16;
const SPAN_LEAST = 1e-4;

const view = {begin: 0, end: 1, width: 0, cursor: null, isUtc: false, painters: [], followers: []};

const plotWidth = () => Math.max(view.width - LEFT - RIGHT, 50);
const toPixel = time => LEFT + (time - view.begin) / (view.end - view.begin) * plotWidth();
const clampedPixel = time => Math.min(Math.max(toPixel(time), LEFT), LEFT + plotWidth());

function toTime(event) {
	const share = (event.clientX - byId('stack').getBoundingClientRect().left - 1 - LEFT) /
		plotWidth();

	return view.begin + Math.min(Math.max(share, 0), 1) * (view.end - view.begin);
}

function wholeRange() {
	return [Math.min(...report.sides.map(side => side.first + side.shift)),
		Math.max(...report.sides.map(side => side.last + side.shift + side.period / 20))];
}

function redraw() {
	const [begin, end] = wholeRange();

	view.width = byId('stack').clientWidth;
	byId('reset').disabled = view.begin === begin && view.end === end;
	view.painters.forEach(paint => paint());
	setCursor(view.cursor);
}

function setRange(begin, end) {
	const grow = Math.max(SPAN_LEAST - (end - begin), 0) / 2;

	view.begin = begin - grow;
	view.end = end + grow;
	redraw();
}

function zoomTo(begin, end) {
	const margin = Math.max((end - begin) / 20, report.sides[0].period);

	setRange(begin - margin, end + margin);
}

function zoomAround(time, factor) {
	const [begin, end] = wholeRange();

	if (factor > 1 && (view.end - view.begin) * factor >= end - begin)
		setRange(begin, end);
	else
		setRange(time - (time - view.begin) * factor, time + (view.end - time) * factor);
}

function setCursor(time) {
	view.cursor = time !== null && time >= view.begin && time <= view.end ? time : null;
	byId('cursor').hidden = view.cursor === null;
	byId('cursor').style.left = toPixel(time) + 'px';
	view.followers.forEach(follow => follow());
}

/* Shifts the compared sides, so that a phase begins at the same place in all. */
function lineUp(phase) {
	const first = phaseExtent(report.sides[0], phase);

	for (const side of report.sides) {
		const own = phase === 'all' ? null : phaseExtent(side, phase);

		side.shift = first && own ? first.begin - own.begin : 0;
	}
	byId('anchor').value = phase;
}

function zoomToPhase(phase) {
	const spans = [];

	lineUp(phase);
	for (const side of report.sides) {
		const span = phaseExtent(side, phase)?.span;

		if (span)
			spans.push([span.begin + side.shift, span.end + side.shift]);
	}
	if (spans.length)
		zoomTo(Math.min(...spans.map(span => span[0])), Math.max(...spans.map(span => span[1])));
	else
		setRange(...wholeRange());
}

function stepCursor(rows) {
	const {period, shift} = report.sides[0];
	const now = view.cursor ?? (view.begin + view.end) / 2;
	const time = (Math.round((now - shift) / period) + rows) * period + shift;
	const move = time < view.begin || time > view.end ? rows * period : 0;

	if (move)
		setRange(view.begin + move, view.end + move);
	setCursor(time);
}

function takeKey(event) {
	const middle = view.cursor ?? (view.begin + view.end) / 2;
	const act = {
		ArrowLeft: () => stepCursor(-1),
		ArrowRight: () => stepCursor(1),
		'+': () => zoomAround(middle, 0.5),
		'-': () => zoomAround(middle, 2),
		Escape: () => setRange(...wholeRange()),
	}[event.key];

	if (!act || event.ctrlKey || event.metaKey || event.altKey)
		return;
	event.preventDefault();
	act();
}

function startDrag(down) {
	const start = toTime(down), {begin, end} = view, band = byId('band');
	const isFar = event => Math.abs(event.clientX - down.clientX) > 3;
	const move = event => {
		const moved = (down.clientX - event.clientX) / plotWidth() * (end - begin);

		if (down.shiftKey)
			return setRange(begin + moved, end + moved);
		band.hidden = !isFar(event);
		band.style.left = toPixel(Math.min(start, toTime(event))) + 'px';
		band.style.width = Math.abs(toPixel(toTime(event)) - toPixel(start)) + 'px';
	};

	if (down.button !== 0 || down.target.closest('.legend'))
		return;
	down.preventDefault();
	byId('stack').focus({preventScroll: true});
	addEventListener('mousemove', move);
	addEventListener('mouseup', event => {
		removeEventListener('mousemove', move);
		band.hidden = true;
		if (!isFar(event))
			down.target.dispatchEvent(new MouseEvent('pick', event));
		else if (!down.shiftKey)
			setRange(Math.min(start, toTime(event)), Math.max(start, toTime(event)));
	}, {once: true});
}

function startView() {
	const stack = byId('stack');
	const reset = () => setRange(...wholeRange());

	[view.begin, view.end] = wholeRange();
	stack.onmousemove = event => setCursor(toTime(event));
	stack.onmouseleave = () => setCursor(null);
	stack.onmousedown = startDrag;
	stack.ondblclick = event => event.target.closest('.legend') || reset();
	stack.onkeydown = takeKey;
	stack.addEventListener('wheel', event => {
		if (!event.ctrlKey)
			return;
		event.preventDefault();
		zoomAround(toTime(event), event.deltaY > 0 ? 1.25 : 0.8);
	}, {passive: false});
	byId('reset').onclick = reset;
	byId('clock').hidden = report.isCompared;
	byId('clock').onchange = event => {
		view.isUtc = event.target.value === 'utc';
		redraw();
	};
	byId('anchor-label').hidden = !report.isCompared || !report.phases.length;
	byId('anchor').append(new Option('the first row', 'all'),
		...report.phases.map((path, phase) => new Option(path, phase)));
	byId('anchor').onchange = ({target}) => {
		lineUp(target.value === 'all' ? 'all' : Number(target.value));
		reset();
	};
	/* A scroll bar that appears changes the width too, with no resize event. */
	new ResizeObserver(() => view.width === stack.clientWidth || requestAnimationFrame(redraw))
		.observe(stack);
}
