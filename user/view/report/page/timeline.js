/* The timeline of processes, above the charts: the critical path, the tree, and everyone else. */

const LINE = 16, TREE_HEIGHT = 400, TREE_HEIGHT_MOST = 8000, OTHERS_MOST = 40;
/* A step is right only to a tick, and so is not drawn on its process if it shares its time. */
const isUnfolded = step => step.share > 0.999;

const timelines = [];

const stateColour = state => 'state-' + state;
const isShown = (item, shift) => item.end + shift >= view.begin && item.begin + shift <= view.end;

/* Whether it belongs to the part of the path that the reader asked for. */
const isWanted = ({account, state, call}) => !view.part || JSON.stringify([account.name, state, call]) === view.part;

/* Adds up amounts that lie in one slice, or in one pixel. */
function cellsOf(amounts, shift, stateOf = each => each.state) {
	const cells = [];

	for (const each of amounts.filter(amount => isShown(amount, shift))) {
		const left = clampedPixel(each.begin + shift);

		if (!(left < cells.at(-1)?.left + 1))
			cells.push({left, begin: each.begin, sum: 0, states: {}});
		const cell = cells.at(-1), state = stateOf(each);

		Object.assign(cell, {right: clampedPixel(each.end + shift), end: each.end, sum: cell.sum + each.s});
		cell.states[state] = (cell.states[state] ?? 0) + each.s;
	}
	return Object.assign(cells, {rights: cells.map(cell => cell.right)});
}

/* Each state gets its share of the height. For an outsider, the whole height is one CPU or more. */
function paintCells({context, colours}, cells, {left, right, top, height}, isOutsider) {
	for (let i = firstFrom(cells.rights, left); cells[i]?.left < right; i++) {
		const cell = cells[i], x = Math.round(Math.max(cell.left, left));
		const whole = Math.max(cell.sum, isOutsider ? cell.end - cell.begin : 0);
		let bottom = top + height;

		for (const [state, colour] of colours) {
			const part = height * cell.states[state] / whole;

			if (part > 0.1) {
				context.fillStyle = colour;
				context.fillRect(x, bottom -= part,
					Math.max(Math.round(Math.min(cell.right, right)) - x, 1), part);
			}
		}
	}
}

function boxOf(timeline, item, line = item.line) {
	const {shift} = timeline.run.group, left = Math.round(clampedPixel(item.begin + shift));
	const top = timeline.tops.get(line), height = line >= 0 ? timeline.lineHeight : LINE;

	return {left, right: Math.max(Math.round(clampedPixel(item.end + shift)), left + 1), top: Math.floor(top),
		height: Math.max(Math.floor(height) - (height > 4 ? 2 : 0), 1)};
}

/* Only the lines that have a process in sight take room. The path's is -1, and the outsiders' lie below that. */
function layOut(timeline) {
	const {tasks, run} = timeline, shown = tasks.processes.filter(each => isShown(each, run.group.shift));
	const lines = [...new Set(shown.map(each => each.line))].sort((a, b) => a - b);
	const height = Math.min(lines.length * LINE, timeline.isTall ? TREE_HEIGHT_MOST : TREE_HEIGHT);
	const outsiders = timeline.isOpen ? tasks.outsiders.slice(0, OTHERS_MOST + 1) : tasks.outsiders.slice(0, 1);

	timeline.lineHeight = height / lines.length;
	timeline.shown = [...shown, ...outsiders];
	timeline.tops = new Map([[-1, 0], ...lines.map((line, i) => [line, LINE + 6 + i * timeline.lineHeight]),
		...outsiders.map((each, i) => [each.line, LINE + 12 + height + i * LINE])]);
	timeline.taller.hidden = lines.length * LINE <= TREE_HEIGHT;
	return LINE + 14 + height + outsiders.length * LINE;
}

/* Of those that fall on the same pixels, only the first. Returns them, each with its box. */
function thinned(timeline, items, lineOf) {
	const reached = new Map();

	return items.map(item => [item, boxOf(timeline, item, lineOf(item))]).filter(([, box]) =>
		!(reached.get(box.top) >= box.right) && reached.set(box.top, box.right));
}

function paintProcesses(timeline, boxes) {
	const {context} = timeline, cells = new Map(), [empty, edge] = ['line', 'grey'].map(inTheme);

	for (const [{account, parent, line}, box] of boxes) {
		const above = timeline.tops.get(parent?.line) + timeline.lineHeight;

		if (!cells.has(account))
			cells.set(account, cellsOf(account.amounts, timeline.run.group.shift));
		context.fillStyle = empty;
		context.fillRect(box.left, box.top, box.right - box.left, box.height);
		context.globalAlpha = line < 0 ? 1 : 0.4;
		paintCells(timeline, cells.get(account), box, line < 0);
		context.fillStyle = edge;
		if (box.right - box.left > 4 && box.left > view.left && line >= 0)
			context.fillRect(box.left, box.top + box.height, 1,
				(above - 2 || box.top) - box.top - box.height);
		context.globalAlpha = 1;
	}
}

function paintPath(timeline) {
	const {context, tasks, colours, run: {group: {shift}}} = timeline, line = new Path2D();
	const steps = tasks.steps.filter(step => isUnfolded(step) && isShown(step, shift) &&
		timeline.tops.has(step.process?.line) && isWanted(step));
	let last;

	paintCells(timeline, cellsOf(tasks.steps, shift, step => isWanted(step) ? step.state : 'unwanted'),
		boxOf(timeline, tasks, -1));
	for (const [step, {left, right, top, height}] of thinned(timeline, steps, each => each.process.line)) {
		context.fillStyle = colours.get(step.state);
		context.fillRect(left, top, right - left, height);
		/* Where it jumps in every pixel, the jumps would cover all else. */
		line[left - last?.right < 2 && (right - last.left > 4 || top === last.top) ? 'lineTo' : 'moveTo'](
			left + 0.5, top + height + 0.5);
		line.lineTo(right, top + height + 0.5);
		last = {left, right, top};
	}
	context.strokeStyle = inTheme('ink');
	if (timeline.lineHeight > 4)
		context.stroke(line);
}

function paintNames(timeline, boxes) {
	const {context} = timeline, widest = new Map([[0, ['path', 0]]]);

	Object.assign(context, {fillStyle: inTheme('ink'), strokeStyle: inTheme('card') + 'b0', lineWidth: 3,
		lineJoin: 'round'});
	for (const [{account: {name}, line}, {left, right, top, height}] of boxes.filter(([, box]) => box.height > 8)) {
		for (const paint of right - left > 24 && line >= 0 ? ['strokeText', 'fillText'] : [])
			context[paint](fitText(context, name, right - left - 6), left + 4, top + height / 2 + 0.5);
		if (!(widest.get(top)?.[1] >= right - left))
			widest.set(top, [name, right - left]);
	}
	context.fillStyle = inTheme('soft');
	for (const [top, [name]] of widest)
		context.fillText(fitText(context, name, view.left - 18), 14, top + 7);
}

function paintTimeline(timeline) {
	if (!timeline.tasks)
		return;
	timeline.context = prepareCanvas(timeline.canvas, layOut(timeline));
	timeline.colours = new Map([...timeline.tasks.words.keys()].map(state => [state, inTheme(stateColour(state))]))
		.set('unwanted', inTheme('line'));
	timeline.all.hidden = !view.part;
	const boxes = thinned(timeline, timeline.shown, each => each.line);

	paintProcesses(timeline, boxes);
	paintPath(timeline);
	paintNames(timeline, boxes);
}

function aboutProcess({account, pid, begin, end, cpu_us: cpu, read, written, status, command, line}, {shift}) {
	const ran = () => account.amounts.filter(each => each.state === 'running' && isShown(each, shift))
		.reduce((sum, each) => sum + each.s, 0);

	return line < 0 ? `${account.name}: ran for ${showDuration(ran())} in the slices that are in sight` :
		joined([`${account.name}, pid ${pid}`, account.owner === 'server' && 'a server',
			`seen for ${showDuration(end - begin)}`, `CPU time ${showDuration(cpu / 1e6)}`,
			read > 0 && `read ${showQuantity(read, 'B')}`,
			written > 0 && `wrote ${showQuantity(written, 'B')}`,
			status > 0 && `status ${status}`, command], ' · ');
}

function pointAt(timeline, item, step) {
	const {left, right, top, height} = item ? boxOf(timeline, item) : {};

	timeline.pointed = item;
	timeline.output.value = joined([item && aboutProcess(item, timeline.run.group), step &&
		`on the path: ${step.account.name || 'unknown'} ${timeline.tasks.words.get(step.state)}` +
			(step.call && ` in ${step.call}`)], ' · ');
	Object.assign(timeline.frame, {hidden: !item,
		style: `left: ${left}px; top: ${top}px; width: ${right - left}px; height: ${height}px`});
}

function pointWithMouse(timeline, event) {
	const time = toTime(event) - timeline.run.group.shift, y = event.offsetY, x = event.offsetX;
	const item = timeline.shown.findLast(each => {
		const {left, right, top, height} = boxOf(timeline, each);

		return y >= top && y <= top + height && x >= left - 1 && x <= right;
	});

	pointAt(timeline, item, sortedBy(timeline.tasks.steps.filter(step => step.begin <= time && time < step.end &&
		(y < LINE || (item && step.process === item && isUnfolded(step)))), step => step.share, 1)[0]);
}

function takeTimelineInput(timeline) {
	const {canvas} = timeline;
	const zoom = ({pointed, run: {group: {shift}}} = timeline) =>
		pointed?.line >= 0 && zoomTo(pointed.begin + shift, pointed.end + shift);
	const step = by => pointAt(timeline, timeline.shown[timeline.shown.indexOf(timeline.pointed) + by] ??
		timeline.shown.at(by > 0 ? 0 : -1));

	canvas.onmousemove = event => timeline.tasks && pointWithMouse(timeline, event);
	canvas.onmouseleave = () => pointAt(timeline);
	canvas.addEventListener('pick', () => timeline.pointed?.line === -2 ? timeline.opener.click() : zoom());
	canvas.onkeydown = onKeys({ArrowDown: () => step(1), ArrowUp: () => step(-1), Enter: () => zoom()});
}

async function chooseRun(timeline, run) {
	const tasks = await loadTasks(run), used = new Set(tasks.accounts.flatMap(each => [...each.states]));

	Object.assign(timeline, {run, tasks});
	timeline.key.replaceChildren(...[...tasks.words].filter(([state]) => used.has(state))
		.map(([state, words]) => element('span', swatch(stateColour(state)), words)));
	timeline.note.textContent = 'A strong colour is the process’s own state, along the critical path. ' +
		'A pale one is the mix of all the threads of its program' + (run.tasks.is_coarse ?
		', over several rows at a time since the run is long.' : ', in that row.') +
		(run.group.trials.length > 1 ? ` This is the median trial, ${run.name}.` : '') +
		(tasks.outsiders.length > OTHERS_MOST + 1 ? ` Of the others, the ${OTHERS_MOST} busiest open.` : '');
	paintTimeline(timeline);
}

function addTimeline(first, runs) {
	const toggle = (key, texts) => link(texts[0], '', ({target}) => {
		timeline[key] = !timeline[key];
		target.textContent = texts[Number(timeline[key])];
		paintTimeline(timeline);
	});
	const list = choice(`timeline-${timelines.length}`, 'Run of the timeline',
		runs.map((run, i) => [lettered(run.group, run.host || run.group.name), i]), runs.indexOf(first));
	const timeline = {list, runs, canvas: element('canvas', {tabIndex: 0}),
		frame: element('div.frame', {hidden: true}),
		output: element('output'), key: element('span.key'), note: hint(''),
		opener: toggle('isOpen', ['Open the others', 'Close the others']),
		taller: toggle('isTall', ['Taller', 'Shorter']), all: link('Show the whole path', '', () => {
			view.part = null;
			redraw();
			rememberView();
		})};

	timeline.canvas.ariaLabel = 'Processes. The up and down keys step through them, and Enter zooms.';
	list.onchange = () => chooseRun(timeline, runs[list.value]);
	takeTimelineInput(timeline);
	timelines.push(timeline);
	byId('timelines').append(element('div.timeline', element('div.legend', element('h3', 'Processes'), list,
		timeline.key, timeline.opener, timeline.taller, timeline.all),
	element('div.holder', timeline.canvas, timeline.frame), timeline.output, timeline.note));
	view.painters.push(() => {
		paintTimeline(timeline);
		pointAt(timeline);
	});
	report.drawing.push(view.ready.then(() => chooseRun(timeline, runs[list.value])));
}

/* One for each of the first two groups. Its list has the other runs. */
function startTimelines() {
	const runs = report.runs.filter(run => run.tasks);

	for (const group of report.groups.filter(each => each.runs.some(run => run.tasks)).slice(0, 2))
		addTimeline(slowestRun(group.runs.filter(run => run.tasks), 'work'), runs);
}
