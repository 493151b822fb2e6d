/* Ways to choose the time: a phase, one of its repeats, a typed time, and where the runs are lined up. */

const TIME_UNITS = {ms: 0.001, s: 1, m: 60, min: 60, h: 3600, d: 86400}, ROWS_AROUND = 30;

const repeatsOf = phase => Math.max(...report.runs.map(run => run.extents[phase]?.length ?? 0));

/* Which of a column's bands is shown: 0 has the trials lined up at their starts. */
const bandPlace = () => view.anchor < report.anchors ? view.anchor + 1 : 0;

/* Shifts the groups, so that a phase begins at the same place in all that have it. Others go by their first rows. */
function lineUp(phase) {
	const starts = report.groups.map(group => report.groups[0].begin - group.begin);
	const begins = report.groups.map((group, i) => spanOf(group.runs, phase, view.nth)?.begin + starts[i]);
	const first = begins.find(Number.isFinite);

	report.groups.forEach((group, i) => group.shift = starts[i] + (first - begins[i] || 0));
	view.anchor = report.isCompared || report.hasTrials ? phase : 'all';
}

/* It has every host's span. `nth` counts from 1, and 0 is all of them. */
function zoomToPhase(phase, nth = 1) {
	view.nth = phase === 'all' ? 1 : Math.min(nth, repeatsOf(phase));
	lineUp(phase);
	const edges = report.groups.flatMap(group =>
		Object.values(spanOf(group.runs, phase, view.nth) ?? {}).map(edge => edge + group.shift));

	if (edges.length)
		zoomTo(Math.min(...edges), Math.max(...edges), phase);
	else
		setRange(...wholeRange(), phase);
}

function timeInSight() {
	const step = (view.end - view.begin) / 100;

	if (view.phase !== 'all')
		return `in ${phaseName(view.phase)}` + (repeatsOf(view.phase) < 2 ? '' :
			view.nth ? `, number ${view.nth} of ${repeatsOf(view.phase)}` : ', all the times');
	return isZoomed() ? `from ${showTime(view.begin, step)} to ${showTime(view.end, step)}` :
		`in ${report.isPart ? 'this part' : 'the whole run'}`;
}

/* As the axis writes it, or with a unit. NAN if it is neither. */
function parseTime(text) {
	const [, number, unit] = text.match(/^(\d*\.?\d+) *(ms|s|m|min|h|d|)$/) ?? [];
	const parts = /^\d+(:\d\d){1,2}(\.\d+)?$/.test(text) ? text.split(':').map(Number) : [];

	if (!parts.length)
		return number * TIME_UNITS[unit || 's'];
	if (parts.length === 2 && (view.isUtc || wholeRange()[1] >= 3600))
		parts.push(0);
	const seconds = parts.reduce((sum, part) => sum * 60 + part);

	return view.isUtc ? (seconds - utcOffset() % 86400 + 86400) % 86400 : seconds;
}

function goToTime(text) {
	const times = text.trim().split(/\s*(?:to|-|–)\s*/).map(parseTime), [begin, end] = times;
	const {period} = leadGroup(), half = Math.min((view.end - view.begin) / 2, ROWS_AROUND * period);

	if (times.length > 2 || times.some(Number.isNaN) || end <= begin)
		return tell('Type a time such as 90s or 12:30:00, or two such as 1m to 2m.');
	if (begin > wholeRange()[1])
		return tell(`The run ends at ${showTime(wholeRange()[1], 1)}.`);
	if (end)
		return setRange(begin, end);
	panTo(begin - half, begin + half);
	keepRow(begin - period / 1000);
}

function showZoom() {
	const repeats = repeatsOf(view.phase);

	byId('clock').value = view.isUtc ? 'utc' : 'elapsed';
	byId('anchor').value = view.anchor;
	byId('zoom').value = view.phase;
	byId('reset').classList.toggle('idle', !isZoomed());
	byId('repeat').hidden = repeats < 2;
	Object.assign(byId('nth'), {max: repeats, value: view.nth || ''});
	byId('repeats').textContent = `of ${repeats}`;
	byId('band-start').textContent = bandPlace() ? `first start of ${phaseName(view.anchor)}` :
		'start of their workloads' +
		(view.anchor === 'all' ? '' : ' (they are too long to line up at this phase)');
}

function startZoom() {
	const phases = () => report.phases.map((path, phase) => new Option(path, phase));

	Object.assign(byId('reset'), {onclick: showWhole, textContent: phaseName('all')});
	byId('clock').hidden = report.isCompared || report.runs.some(run => run.origin_ms === 0);
	byId('clock').onchange = ({target}) => {
		view.isUtc = target.value === 'utc';
		redraw();
	};
	byId('zoom').hidden = !report.phases.length;
	byId('zoom').append(...phases());
	byId('zoom').onchange = ({target}) => zoomToPhase(phaseOf(target.value));
	byId('nth').onchange = ({target}) => zoomToPhase(view.phase, Math.max(Math.round(target.value), 0));
	byId('time').onkeydown = onKeys({Enter: () => goToTime(byId('time').value)});
	byId('anchor-label').hidden = !(report.isCompared || report.hasTrials) || !report.phases.length;
	byId('anchor').append(...phases());
	byId('anchor').onchange = ({target}) => {
		const wasZoomed = isZoomed();

		view.nth = 1;
		lineUp(phaseOf(target.value));
		panTo(...wasZoomed ? [view.begin, view.end] : wholeRange());
	};
	view.painters.push(showZoom);
}
