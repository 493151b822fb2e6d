/* The timeline of states: a lane for each collector, under the charts and on their axis. */

const STATE_LANE = 20, STATE_BAR = 14, LANES_AT_FIRST = 24;
/* Later ones are painted over earlier ones. */
const STATES = {
	running: 'waiting for its next sample',
	learning: 'lockstep is measuring its rhythm',
	held: 'paused by lockstep, so that it samples on time',
	sampling: 'writing a sample',
	unlocked: 'the tools are not yet in step',
	silent: 'its sample is overdue',
	dead: 'it has exited',
};

/* For each pixel, the share of its time that the episodes cover, and how many begin in it. */
function coverage(edges, shift) {
	const width = plotWidth(), scale = width / (view.end - view.begin);
	const shares = new Float32Array(width + 1);
	let count = 0;

	for (let i = 0; i < edges.length; i += 2) {
		const left = Math.max((edges[i] + shift - view.begin) * scale, 0);
		const right = Math.min((edges[i + 1] + shift - view.begin) * scale, width);

		if (right < left)
			continue;
		count++;
		for (let x = Math.floor(left); x <= right; x++)
			shares[x] += Math.max(Math.min(right, x + 1) - Math.max(left, x), 1e-6);
	}
	return {shares, count};
}

/*
 * The briefest episode fills a pixel. Where holds and samples come too thick for that, the height
 * is their share of the time. Trouble always has the whole height.
 */
function paintState(context, state, edges, shift, top) {
	const {shares, count} = coverage(edges, shift);
	const isDense = count > plotWidth() / 4 && (state === 'held' || state === 'sampling');

	context.fillStyle = inTheme(state);
	shares.forEach((share, x) => {
		const height = isDense ? Math.max(Math.min(share, 1) * STATE_BAR, 1) : STATE_BAR;
		const width = state === 'silent' || state === 'dead' || state === 'held' ? 2 : 1;

		if (share > 0)
			context.fillRect(view.left + x - (width - 1), state === 'sampling' ? top :
				top + STATE_BAR - height, isDense ? 1 : width, height);
	});
}

function stateAt(lane, time) {
	const isIn = edges => edges?.some((edge, i) => i % 2 === 0 && edge <= time &&
		time <= edges[i + 1]);

	if (time < lane.begin || time > lane.end)
		return '';
	return Object.keys(STATES).findLast(state => isIn(lane.episodes[state])) ??
		(lane.track.name ? 'running' : 'locked');
}

function paintLane(context, lane, top) {
	const {shift} = lane.run.group, left = clampedPixel(lane.begin + shift);

	context.fillStyle = inTheme('soft');
	context.fillText(fitText(context, lane.track.name || 'lock', view.left - 14), 10,
		top + STATE_BAR / 2);
	context.fillStyle = inTheme(lane.track.name ? 'running' : 'line');
	context.fillRect(left, top, clampedPixel(lane.end + shift) - left, STATE_BAR);
	for (const state of Object.keys(STATES))
		if (lane.episodes[state])
			paintState(context, state, lane.episodes[state], shift, top);
}

async function loadLane(run, track) {
	const lane = {run, track, episodes: {}, begin: run.begin, end: run.end};

	await Promise.all(Object.entries(track.episodes).map(async ([state, block]) => {
		const edges = lane.episodes[state] = await loadTimes(block);

		lane.begin = Math.min(lane.begin, edges[0]);
		lane.end = Math.max(lane.end, edges.at(-1));
	}));
	return lane;
}

async function addLanes(run, place) {
	const canvas = element('canvas');

	if (report.runs.length > 1)
		place.append(element('div.legend', element('span', runName(run))));
	place.append(canvas);
	run.lanes = await Promise.all([...run.tracks.slice(1), run.tracks[0]]
		.map(track => loadLane(run, track)));
	canvas.onmousemove = event => {
		const lane = run.lanes[Math.floor((event.offsetY - 4) / STATE_LANE)];
		const state = lane && stateAt(lane, toTime(event) - run.group.shift);

		canvas.title = joined([state, STATES[state]], ': ');
	};
	view.painters.push(() => {
		const context = prepareCanvas(canvas, run.lanes.length * STATE_LANE + 4);

		run.lanes.forEach((lane, i) => paintLane(context, lane, i * STATE_LANE + 6));
	});
	view.painters.at(-1)();
}

function showStartUp() {
	setRange(earliest(), wholeRange()[0] + 4 * report.groups[0].period);
}

function addStates() {
	const box = byId('states'), later = [], loads = [];
	let lanes = 0;

	box.append(element('div.legend',
		Object.entries(STATES).map(([state, title]) => element('span', {title}, swatch(state), state)),
		link('Show the start-up', 'Zoom to the time before the first row', showStartUp)));
	for (const run of report.runs) {
		if (lanes < LANES_AT_FIRST)
			loads.push(addLanes(run, box));
		else
			later.push(run);
		lanes += run.tracks.length;
	}
	if (later.length)
		box.append(element('div.legend', element('button.plain.link', {onclick: event => {
			event.target.parentNode.remove();
			byId('stack').focus({preventScroll: true});
			later.forEach(run => addLanes(run, box));
		}}, `Show ${counted(later.length, 'more run')}`)));
	return Promise.all(loads);
}

/* Few readers need them, so they are unpacked when they are first opened. */
function startStates() {
	byId('states').hidden = report.isSaved;
	byId('states').addEventListener('toggle', addStates, {once: true});
	byId('states').addEventListener('toggle', redraw);
}
