/* Where the wall time went, along the critical path: a bar, and its largest parts. */

const PATH_PARTS_AT_FIRST = 5, PATH_SHARE_LEAST = 0.005;

const partKey = ({program, state, call}) => JSON.stringify([program ?? '', state, call ?? '']);

/* The evidence is the timeline, where only that part of the path keeps its colour. */
async function showPart(group, part, phase = 'all') {
	const run = slowestRun(group.runs.filter(each => each.tasks), phase === 'all' ? 'work' : phase);
	const timeline = timelines[Math.min(group.index, timelines.length - 1)];

	if (!run)
		return;
	const span = spanOf([run], phase, 0);

	timeline.list.value = timeline.runs.indexOf(run);
	await chooseRun(timeline, run);
	view.part = partKey(part);
	const steps = timeline.tasks.steps.filter(step => isWanted(step) &&
		(!span || (step.end > span.begin && step.begin < span.end)));

	if (steps.length)
		zoomTo(Math.max(steps[0].begin, span?.begin ?? -Infinity) + group.shift,
			Math.min(steps.at(-1).end, span?.end ?? Infinity) + group.shift);
	else
		showWhole();
	tell(steps.length ? '' : `The path of ${run.name}, which the timeline has, does not have that part.`);
	goTo(timeline.canvas, byId('charts'));
}

/* For a part of a path, or a cause. */
function partLinks(group, part, phase) {
	return [link([swatch(stateColour(part.state)), part.text], 'Show it in the timeline',
		() => showPart(group, part, phase)),
	group.flame && part.state === 'running' && [soft(' · '), link('functions', 'Show it in the flame graph',
		() => showInFlame(group, part.function ?? part.program, phase))]];
}

function pathBar({group, parts, whole}, longest, phase) {
	return element('div.path', badge(group), element('div', element('div',
		{style: `width: ${whole / longest * 100}%`}, parts.map(part => element('span', {
			title: `${part.text}: ${showDuration(part.s)}`,
			style: `flex-grow: ${part.share * 1000}; background: var(--${stateColour(part.state)})`,
			onclick: () => showPart(group, part, phase),
		}, part.share > 0.04 && part.program)))), element('b', showDuration(whole)));
}

function pathsIn(phase, groups) {
	const paths = groups.map(group => {
		const path = summaryIn(group, phase)?.path ?? [], whole = path.reduce((sum, each) => sum + each.s, 0);

		return {group, whole, parts: path.map(each => ({...each, group, share: each.s / whole}))};
	}).filter(each => each.whole > 0);
	const parts = paths.flatMap(each => each.parts).filter(each => each.share >= PATH_SHARE_LEAST);

	return !paths.length ? hint('The workload’s path does not lead through this phase.') : [
		paths.map(each => pathBar(each, Math.max(...paths.map(({whole}) => whole)), phase)),
		table([['Time', each => each.s, showDuration],
			['Share', each => each.share, share => `${Math.round(share * 100)}%`],
			['<What', each => each.text, (_, each) =>
				[badge(each.group), partLinks(each.group, each, phase)]],
		], sortedBy(parts, each => each.s, 1), PATH_PARTS_AT_FIRST + paths.length - 1)];
}

function showPath() {
	const section = byId('path'), groups = report.groups.filter(group => group.answer.path.length);
	const phase = choice('path-phase', 'Phase',
		[['While the workload ran', 'all'], ...report.phases.length > 1 ? phaseOptions().slice(1) : []]);

	section.hidden = !groups.length;
	controlled(section, [phase], () => [pathsIn(phaseOf(phase.value), groups),
		hint(joined(['This is the critical path: the chain of running and waiting from the start to the end.',
			report.runs.length > report.groups.length && 'It is that of the slowest host.',
			report.hasTrials && MEANS_HINT], ' '))]);
}
