/* The time axis that everything in the stack shares: its range, its cursor, and the gestures. */

/* Pixels beside the plots. */
const LEFT = 88, LEFT_NARROW = 58, RIGHT = 16, NARROW = 600;
const SPAN_LEAST = 1e-4;

/*
 * `phase` and `nth` are what it is zoomed to, and `anchor` is where the runs are lined up. The cursor returns to
 * `row`, which the reader chose. `part` is of the critical path, and `place` is what is being read.
 */
const view = {begin: 0, end: 1, width: 0, left: LEFT, cursor: null, row: null, isUtc: false, anchor: 'all',
	phase: 'all', nth: 1, part: null, place: null, painters: [], followers: []};

/* Once it has a range and a width. */
view.ready = new Promise(resolve => view.begun = resolve);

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

/* The collectors' start-up lies before the first row. */
const earliest = () => Math.min(wholeRange()[0], ...report.runs.flatMap(run =>
	byId('states').open && run.lanes ? run.lanes.map(lane => lane.begin + run.group.shift) : []));

const isZoomed = () => wholeRange().join() !== [view.begin, view.end].join();

function redraw() {
	view.width = byId('stack').clientWidth;
	view.left = view.width < NARROW ? LEFT_NARROW : LEFT;
	view.painters.forEach(paint => paint());
	setCursor(view.cursor);
	byId('stack').style.setProperty('--ruler', byId('ruler').offsetHeight + 'px');
}

/* It never reaches outside the runs. */
function setRange(begin, end, phase = 'all') {
	const last = wholeRange()[1];

	view.begin = Math.max(Math.min(begin, last - SPAN_LEAST), earliest());
	view.end = Math.max(Math.min(end, last), view.begin + SPAN_LEAST);
	view.phase = phase;
	tell('');
	redraw();
	rememberView();
}

/* The same, but it keeps the width. */
function panTo(begin, end) {
	const move = Math.max(earliest() - begin, 0) || Math.min(wholeRange()[1] - end, 0);

	setRange(begin + move, end + move);
}

const showWhole = () => setRange(...wholeRange());

/* A timeline has more to show than the rows around it. */
function zoomTo(begin, end, phase) {
	const margin = Math.max((end - begin) / 20, timelines.length ? 0 : report.groups[0].period);

	setRange(begin - margin, end + margin, phase);
}

function zoomAround(time, factor) {
	const [begin, end] = wholeRange();

	if (factor > 1 && (view.end - view.begin) * factor >= end - begin)
		showWhole();
	else
		panTo(time - (time - view.begin) * factor, time + (view.end - time) * factor);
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

function keepRow(time) {
	setCursor(time);
	view.row = view.cursor;
	rememberView();
}

function stepCursor(rows) {
	const {period} = leadGroup(), [begin, end] = wholeRange();
	const wanted = view.cursor === null ? (view.begin + view.end) / 2 : view.cursor + rows * period;
	const time = Math.min(Math.max(wanted, begin + period / 2), end - period / 2);
	const move = Math.min(time - period / 2 - view.begin, 0) || Math.max(time + period / 2 - view.end, 0);

	if (time < view.begin || time > view.end)
		panTo(view.begin + move, view.end + move);
	keepRow(time);
}

const isControl = target => target.closest('.legend, summary');

function pick(target, event) {
	if (target.closest('.chart')) {
		view.place = target.closest('.chart');
		keepRow(toTime(event));
	}
	target.dispatchEvent(new MouseEvent('pick', event));
}

function startDrag(down) {
	const start = toTime(down), {begin, end} = view, band = byId('band');
	const isFar = event => Math.abs(event.clientX - down.clientX) > 3;
	const move = event => {
		const moved = (down.clientX - event.clientX) / plotWidth() * (end - begin);

		if (down.shiftKey)
			return panTo(begin + moved, end + moved);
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
			pick(down.target, event);
		else if (!down.shiftKey)
			setRange(Math.min(start, toTime(event)), Math.max(start, toTime(event)));
	}, {once: true});
}

function repaintAll() {
	redraw();
	document.querySelectorAll('canvas, .sweep-plot').forEach(plot => plot.repaint?.());
}

function startView() {
	const stack = byId('stack');

	/* A tap comes with a move, and the values that it brought would push the entry from under the finger. */
	stack.onmousemove = event => event.target.closest('button') || setCursor(toTime(event));
	stack.onmouseleave = () => setCursor(view.row);
	stack.addEventListener('focusin', ({target}) => {
		const covered = byId('ruler').offsetHeight + 4 - target.getBoundingClientRect().top;

		if (target !== stack && covered > 0 && target.matches(':focus-visible'))
			scrollBy(0, -covered);
	});
	stack.onmousedown = startDrag;
	stack.ondblclick = ({target}) => isControl(target) || showWhole();
	stack.onkeydown = event => event.target.options || onKeys({
		'ArrowLeft': () => stepCursor(-1),
		'ArrowRight': () => stepCursor(1),
		'+': () => zoomAround(view.cursor ?? (view.begin + view.end) / 2, 0.5),
		'-': () => zoomAround(view.cursor ?? (view.begin + view.end) / 2, 2),
		'Escape': () => {
			keepRow(null);
			showWhole();
		},
	})(event);
	stack.addEventListener('wheel', event => {
		if (!event.ctrlKey)
			return;
		event.preventDefault();
		zoomAround(toTime(event), event.deltaY > 0 ? 1.25 : 0.8);
	}, {passive: false});
	/* A scroll bar that appears changes the width too, with no resize event. */
	new ResizeObserver(() => view.width === stack.clientWidth || requestAnimationFrame(repaintAll))
		.observe(stack);
	matchMedia('screen and (prefers-color-scheme: dark)').onchange = repaintAll;
}
