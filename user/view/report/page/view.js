/* The time axis that everything in the stack shares: its range, its cursor, and the gestures. */

/* Pixels beside the plots. */
const LEFT = 88, LEFT_NARROW = 58, RIGHT = 16, NARROW = 600;
const SPAN_LEAST = 1e-4;

const view = {begin: 0, end: 1, width: 0, left: LEFT, cursor: null, isUtc: false, anchor: 'all',
	painters: [], followers: []};

const plotWidth = () => Math.max(view.width - view.left - RIGHT, 50);
const toPixel = time => view.left + (time - view.begin) / (view.end - view.begin) * plotWidth();
const clampedPixel = time => Math.min(Math.max(toPixel(time), view.left), view.left + plotWidth());

function toTime(event) {
	const share = (event.clientX - byId('stack').getBoundingClientRect().left - 1 - view.left) /
		plotWidth();

	return view.begin + Math.min(Math.max(share, 0), 1) * (view.end - view.begin);
}

function wholeRange() {
	return [Math.min(...report.groups.map(group => group.begin + group.shift)),
		Math.max(...report.groups.map(group => group.end + group.shift +
			Math.min(group.period, group.end - group.begin) / 20))];
}

const isZoomed = () => wholeRange().join() !== [view.begin, view.end].join();

function redraw() {
	view.width = byId('stack').clientWidth;
	view.left = view.width < NARROW ? LEFT_NARROW : LEFT;
	byId('clock').value = view.isUtc ? 'utc' : 'elapsed';
	byId('anchor').value = view.anchor;
	byId('reset').classList.toggle('idle', !isZoomed());
	view.painters.forEach(paint => paint());
	setCursor(view.cursor);
}

function setRange(begin, end) {
	const grow = Math.max(SPAN_LEAST - (end - begin), 0) / 2;

	view.begin = begin - grow;
	view.end = end + grow;
	byId('zoom').value = '';
	redraw();
	rememberView();
}

const showWhole = () => setRange(...wholeRange());

function zoomTo(begin, end) {
	const margin = Math.max((end - begin) / 20, report.groups[0].period);

	setRange(begin - margin, end + margin);
}

function zoomAround(time, factor) {
	const [begin, end] = wholeRange();

	if (factor > 1 && (view.end - view.begin) * factor >= end - begin)
		showWhole();
	else
		setRange(time - (time - view.begin) * factor, time + (view.end - time) * factor);
}

const leadGroup = () => report.groups.reduce((a, b) => b.period < a.period * 0.95 ? b : a);

/*
 * The cursor stands in the middle of a row of the group that has most. So the mouse and the keys read
 * the same rows, and each other group gives the row that overlaps that one most.
 */
function setCursor(time) {
	const {first, shift, period} = leadGroup(), cursor = byId('cursor');
	const middle = (Math.floor((time - first - shift) / period) + 0.5) * period + first + shift;
	const [begin, end] = [middle - period / 2, middle + period / 2];

	view.cursor = time !== null && end > view.begin && begin < view.end ? middle : null;
	cursor.hidden = view.cursor === null;
	cursor.style.left = clampedPixel(begin) + 'px';
	cursor.style.width = clampedPixel(end) - clampedPixel(begin) + 'px';
	view.followers.forEach(follow => follow());
}

/* Shifts the compared groups, so that a phase begins at the same place in all. */
function lineUp(phase) {
	const first = firstSpan(report.groups[0], phase);

	for (const group of report.groups)
		group.shift = first ? first.begin - (firstSpan(group, phase) ?? first).begin : 0;
	view.anchor = report.isCompared ? phase : 'all';
}

function zoomToPhase(phase) {
	lineUp(phase);
	const edges = report.groups.flatMap(group => {
		const span = firstSpan(group, phase);

		return span ? [span.begin + group.shift, span.end + group.shift] : [];
	});

	if (edges.length)
		zoomTo(Math.min(...edges), Math.max(...edges));
	else
		showWhole();
	byId('zoom').value = edges.length ? phase : '';
}

function stepCursor(rows) {
	const {period} = leadGroup(), [begin, end] = wholeRange();
	const wanted = view.cursor === null ? (view.begin + view.end) / 2 : view.cursor + rows * period;
	const time = Math.min(Math.max(wanted, begin + period / 2), end - period / 2);
	const move = Math.min(time - period / 2 - view.begin, 0) || Math.max(time + period / 2 - view.end, 0);

	if (time < view.begin || time > view.end)
		setRange(view.begin + move, view.end + move);
	setCursor(time);
}

function takeKey(event) {
	const middle = view.cursor ?? (view.begin + view.end) / 2;
	const act = {
		'ArrowLeft': () => stepCursor(-1),
		'ArrowRight': () => stepCursor(1),
		'+': () => zoomAround(middle, 0.5),
		'-': () => zoomAround(middle, 2),
		'Escape': showWhole,
	}[event.key];

	if (!act || event.ctrlKey || event.metaKey || event.altKey)
		return;
	event.preventDefault();
	act();
}

const isControl = target => target.closest('.legend, summary');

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

	if (down.button !== 0 || isControl(down.target))
		return;
	down.preventDefault();
	byId('stack').focus({preventScroll: true, focusVisible: false});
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

function startControls() {
	const phases = () => report.phases.map((path, phase) => new Option(path, phase));
	const chosen = ({target}) => /^\d/.test(target.value) ? Number(target.value) : 'all';

	Object.assign(byId('reset'), {onclick: showWhole, textContent: phaseName('all')});
	byId('clock').hidden = report.isCompared || report.runs.some(run => run.origin_ms === 0);
	byId('clock').onchange = ({target}) => {
		view.isUtc = target.value === 'utc';
		redraw();
		rememberView();
	};
	byId('zoom').hidden = !report.phases.length;
	byId('zoom').append(...phases());
	byId('zoom').onchange = event => zoomToPhase(chosen(event));
	byId('anchor-label').hidden = !report.isCompared || !report.phases.length;
	byId('anchor').append(...phases());
	byId('anchor').onchange = event => {
		lineUp(chosen(event));
		showWhole();
	};
}

function repaintAll() {
	redraw();
	document.querySelectorAll('canvas').forEach(canvas => canvas.repaint?.());
}

function startView() {
	const stack = byId('stack');

	stack.onmousemove = event => setCursor(toTime(event));
	stack.onmouseleave = () => setCursor(null);
	stack.onmousedown = startDrag;
	stack.ondblclick = ({target}) => isControl(target) || showWhole();
	stack.onkeydown = takeKey;
	stack.addEventListener('wheel', event => {
		if (!event.ctrlKey)
			return;
		event.preventDefault();
		zoomAround(toTime(event), event.deltaY > 0 ? 1.25 : 0.8);
	}, {passive: false});
	startControls();
	/* A scroll bar that appears changes the width too, with no resize event. */
	new ResizeObserver(() => view.width === stack.clientWidth || requestAnimationFrame(repaintAll))
		.observe(stack);
	matchMedia('screen and (prefers-color-scheme: dark)').onchange = repaintAll;
}
