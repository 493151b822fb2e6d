/* The flame graph of the samples that lie in the charts' zoom, or in their phase. */

const FRAME_HEIGHT = 18, FRAME_SHARE_LEAST = 0.003, FRAMES_DEEP = 48, FUNCTIONS_AT_FIRST = 6;
const KERNEL_SUFFIX = /_\[k\]$/;

const flame = {drawn: null, opened: null};

const functionName = name => name.replace(KERNEL_SUFFIX, ' (kernel)');

/* A frame comes after its parent, and the first stands for all. */
async function unpackFlame({flame: {tree, names: block, trials}}) {
	const [numbers, names] = await Promise.all([loadBlock(tree), unpack(block).json(),
		...trials.flat().map(async host => host.numbers = await loadBlock(host.samples))]);
	const frames = [{name: 'all', children: []}];

	for (let at = 0; at < numbers.length; at += 2) {
		const parent = frames[numbers[at] + 1], name = names[numbers[at + 1]];

		frames.push({name, parent, program: parent.program ?? name, children: []});
		parent.children.push(frames.at(-1));
	}
	return frames;
}

/* The begins and ends of the time that is wanted, for each host. A trial is lined up as in the charts' bands. */
function edgesIn(group, hosts) {
	const anchor = bandPlace() && spanOf(group.runs, view.anchor, 1) ? view.anchor : 'work';
	const shift = group.shift + spanOf(group.runs, anchor, 1)?.begin - spanOf(hosts, anchor, 1)?.begin;

	return hosts.map(({extents}) => view.phase !== 'all' ? nthSpans(extents[view.phase], view.nth).flat() :
		!isZoomed() ? [-Infinity, Infinity] : Number.isNaN(shift) ? [] :
			[view.begin - shift, view.end - shift]);
}

/* Gives each frame its `own` seconds and its `total`, in a mean trial. */
function sumSamples(group, frames) {
	const trials = group.flame.trials.map(hosts => [hosts, edgesIn(group, hosts)])
		.filter(([, edges]) => edges.flat().length);

	frames.forEach(frame => frame.own = frame.total = 0);
	for (const [hosts, edges] of trials)
		hosts.forEach(({numbers}, host) => {
			for (let at = 0, time = 0; at < numbers.length; at += 3)
				if (firstFrom(edges[host], (time += numbers[at]) / 1e6) % 2)
					frames[numbers[at + 1] + 1].own += numbers[at + 2] / 1e6 / trials.length;
		});
	for (const frame of [...frames].reverse()) {
		frame.total += frame.own;
		if (frame.parent)
			frame.parent.total += frame.total;
	}
}

/* The first group is compared with the second. It may have had the program under another name. */
function changeOfFrame(group, {name, program, own, parent}) {
	const {functions = [], causes = []} = report.groups[group.index || 1]?.comparison ?? {};
	const successor = !group.index && causes.find(each => each.base_program === program)?.program || program;

	return own > 0 && parent?.parent &&
		functions.find(each => each.has_changed && each.name === name && each.program === successor);
}

function frameButton(group, frames, frame, [left, width, depth]) {
	const change = changeOfFrame(group, frame);
	const colour = report.isCompared ? !change ? 'steady' : change.difference_s > 0 ? 'slower' : 'faster' :
		!frame.parent?.parent ? 'steady' : KERNEL_SUFFIX.test(frame.name) ? 'kernel' : 'user';
	const title = `${functionName(frame.name)}: ${showDuration(frame.total)}, ` +
		`${showShare(frame.total, frames[0].total)}; its own ${showDuration(frame.own)}` +
		(change ? `. In all its places, that changed by ${showSigned(change.difference_s)}` : '');

	return element(`button.plain.${colour}${frame.isFound ? '.found' : ''}`, {title, frame,
		style: `left: ${left * 100}%; width: ${width * 100}%; top: ${depth * FRAME_HEIGHT}px`,
		onclick: () => {
			flame.opened = frame;
			drawFlame(group, frames);
			[...byId('flame').children].find(each => each.frame === frame).focus();
		}}, functionName(frame.name));
}

/* Returns the seconds of the samples that have such a function in their stacks. */
function findFrames(frames, query) {
	const matches = matcher(query);

	for (const frame of frames) {
		frame.isFound = Boolean(query.trim() && frame.parent && frame.total) && matches(frame.name);
		frame.isUnderFound = frame.parent?.isFound || frame.parent?.isUnderFound;
	}
	return frames.reduce((sum, frame) => sum + (frame.isFound && !frame.isUnderFound ? frame.total : 0), 0);
}

function drawFlame(group, frames) {
	const query = byId('flame-search').value, found = findFrames(frames, query), places = new Map(), above = [];
	const opened = frames.includes(flame.opened) && flame.opened.total ? flame.opened : frames[0];
	const place = (frame, left, depth) => {
		places.set(frame, [left, frame.total / opened.total, depth]);
		for (const child of sortedBy(frame.children.filter(each => depth < above.length + FRAMES_DEEP &&
			each.total >= opened.total * FRAME_SHARE_LEAST), each => each.total, 1)) {
			place(child, left, depth + 1);
			left += child.total / opened.total;
		}
	};

	for (let frame = opened.parent; frame; frame = frame.parent)
		above.unshift(frame);
	above.forEach((frame, depth) => places.set(frame, [0, 1, depth]));
	if (opened.total)
		place(opened, 0, above.length);
	byId('flame').replaceChildren(...[...places].map(([frame, at]) => frameButton(group, frames, frame, at)));
	byId('flame').classList.toggle('searched', Boolean(query.trim()));
	byId('flame').style.height = Math.max(...[...places.values()].map(at => at[2] + 1), 0) * FRAME_HEIGHT + 'px';
	roving(byId('flame'), byId('flame-frame'));
	byId('flame-scope').textContent = `${showDuration(frames[0].total)} of CPU time ${timeInSight()}` +
		(group.trials.length > 1 ? ', in a mean trial.' : '.') +
		(query.trim() ? ` Stacks with “${query}” have ${showDuration(found)}, or ` +
			`${showShare(found, frames[0].total)}.` : '') +
		(group.flame.every > 1 ? ` The page holds a random 1 in ${group.flame.every} of the ` +
			`${counted(group.flame.samples, 'sample')}, so small frames are rough.` : '');
}

function changedFunctions(group) {
	const {functions, explained} = report.groups[group.index || 1].comparison;
	const changed = functions.filter(each => each.has_changed);

	return [hint('Red is more time in the function’s own code than in the first case, and blue is less. Only a ' +
		'change that passed the test is coloured. The test is of whole trials, whatever the zoom' +
		(explained?.per_operation ? ', and of the time for each operation.' : '.')),
	!changed.length ? element('p', 'No function’s time changed by more than chance explains.') : table([
		['<Function', each => each.name, (name, each) =>
			described(link(functionName(name), 'Find it', () => showInFlame(group, name)), each.program)],
		['Change', each => each.difference_s, (_, each) => secondsChanged(each)],
		[lettered(report.groups[0], 'own time'), each => each.base_s, showDuration],
		[lettered(report.groups[group.index || 1], 'own time'), each => each.other_s, showDuration],
	], changed, FUNCTIONS_AT_FIRST)];
}

/* The zoom changes far more often than the eye needs, and the charts redraw for other reasons too. */
async function followWithFlame() {
	const group = report.groups[byId('flame-group').value];
	const frames = await (group.flame.unpacked ??= unpackFlame(group));
	const wanted = [group.index, view.begin, view.end, view.phase, view.nth, view.anchor,
		byId('flame-search').value];

	if (wanted.join() === flame.drawn || group !== report.groups[byId('flame-group').value])
		return;
	flame.drawn = wanted.join();
	byId('flame-phase').value = view.phase;
	sumSamples(group, frames);
	drawFlame(group, frames);
}

function showInFlame(group, name, phase = 'all') {
	flame.opened = null;
	setControl(byId('flame-group'), group.index);
	setControl(byId('flame-search'), name);
	zoomToPhase(phase, 0);
	goTo(byId('flame-search'), byId('functions'));
}

function startFlame() {
	const groups = report.groups.filter(group => group.flame), section = byId('functions');
	const list = choice('flame-group', 'Run', groups.map(group => [lettered(group, group.name), group.index]),
		groups.length > 1 ? 1 : 0);
	const phase = choice('flame-phase', 'Phase', [['As the charts are zoomed', 'all'], ...phaseOptions().slice(1)]);
	const graph = [element('p#flame-scope'), element('div.card.flame', element('div#flame'),
		element('output#flame-frame')), hint('A frame is as wide as its CPU time, and has what it called ' +
		'below it. Click one to open it. The arrow keys step through them.')];

	section.hidden = !groups.length;
	if (!groups.length)
		return;
	phase.classList.remove('kept');
	phase.onchange = () => zoomToPhase(phaseOf(phase.value), 0);
	section.append(...graph);
	controlled(section, [list, filterBox('flame-search', 'Search the functions')], () => {
		report.drawing.push(view.ready.then(followWithFlame));
		return report.isCompared && changedFunctions(report.groups[list.value]);
	});
	graph[0].before(list.parentNode);
	list.after(phase);
	view.painters.push(followWithFlame);
}
