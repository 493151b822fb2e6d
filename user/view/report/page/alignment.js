/* How well the collectors were aligned, and everything that the runs lost or had to say. */

const BINS_A_DECADE = 10, SPREAD_HEIGHT = 110;

const ownSeries = (run, path) => run.series.find(series => series.own && series.path === path);
const sideSkew = side => ownSeries(side.runs[0], side.runs.length > 1 ? 'joint_skew_us' : 'skew_us');
/* Each is the longest of a barrier's readings. A run in which no read was seen has none. */
const sideSpans = side => side.runs.map(run => run.tracks[0].span_ns).filter(Boolean);
const showSpan = (spans, key) => spans.length ? showNs(Math.max(...spans.map(span => span[key]))) : 'not seen';
const BASES = {shared: 'the shared reading', read: 'its first read', write: 'its first write',
	release: 'its release (unverified)'};
/* Logs that were saved without lockstep have no barriers, and so no alignment. */
const isSaved = () => report.runs[0].summary.saved === true;
const runName = run => [badge(run.side), run.prefix ? run.label : run.side.name];
const trouble = count => count > 0 ? element('b.bad', WHOLE.format(count)) : '0';

function toleranceNs(run) {
	return Math.max(0, ...run.summary.collectors.map(collector => collector.tolerance_ns ?? 0));
}

/* A histogram on a logarithmic axis, from 1 us. A bin that is not empty is always visible. */
async function paintSpread(canvas, series) {
	await loadSeries(series);
	const context = prepareCanvas(canvas, SPREAD_HEIGHT), floor = SPREAD_HEIGHT - 20;
	const most = Math.max(...report.sides.map(side => sideSkew(side).stats.all?.max ?? 0), 2000);
	const decades = Math.floor(Math.log10(most)) + 1, width = canvas.clientWidth - 60;
	const bins = new Array(decades * BINS_A_DECADE).fill(0);

	for (const skew of series.line.values)
		if (skew >= 0)
			bins[Math.floor(Math.log10(Math.max(skew, 1)) * BINS_A_DECADE)]++;
	context.fillStyle = COLOURS[series.run.side.index % COLOURS.length];
	bins.forEach((count, i) => {
		const height = count && Math.max(count / Math.max(...bins) * (floor - 6), 2);

		context.fillRect(30 + i * width / bins.length, floor - height, width / bins.length - 1, height);
	});
	context.fillStyle = LINE;
	context.fillRect(30, floor, width, 1);
	context.fillStyle = SOFT;
	context.textAlign = 'center';
	for (let decade = 0; decade <= decades; decade++)
		context.fillText(showDuration(10 ** decade / 1e6), 30 + decade * width / decades, floor + 12);
}

function spreadCard(side) {
	const stats = sideSkew(side).stats.all;

	return element('div.card.spread', badge(side),
		element('b', side.runs.length > 1 ? 'Skew across hosts, each by its own clock' : 'Skew'),
		element('span.soft', !stats ? ': no barrier was complete' :
			` at ${counted(stats.rows, 'complete barrier')}: median ${showDuration(stats.p50 / 1e6)}, ` +
			`99th percentile ${showDuration(stats.p99 / 1e6)}, worst ${showDuration(stats.max / 1e6)}`),
		sideSpans(side).length > 0 && element('span.soft', `. The longest reading of a barrier took a median of ` +
			`${showSpan(sideSpans(side), 'p50')}, and at worst ${showSpan(sideSpans(side), 'max')}`),
		stats && element('canvas'));
}

function runsTable() {
	return table(['<Run', 'Period', 'Locked after', 'Complete barriers', 'Skew p50', 'p99', 'Max', 'Span p50',
		'Lost events', 'Clock error', '<Timestamps', '<Hold'], report.runs.map(run => {
		const summary = run.summary, skew = ownSeries(run, 'skew_us').stats.all;
		/* The summary's percentiles are up to 0.8% high, and would differ from the heading's. */
		const isWhole = skew?.rows === summary.complete_barriers;

		return [runName(run), showNs(summary.period_ns),
			summary.locked ? showNs(summary.time_to_lock_ns) : element('b.bad', 'never'),
			`${WHOLE.format(summary.complete_barriers)} of ${WHOLE.format(summary.barriers)}`,
			...['p50', 'p99', 'max'].map(key => showNs(isWhole ? skew[key] * 1000 : summary.skew_ns[key])),
			showSpan([run.tracks[0].span_ns].filter(Boolean), 'p50'),
			trouble(summary.lost_events),
			summary.clock_error_ns === null ? 'not synchronized' : showNs(summary.clock_error_ns),
			[summary.observe, summary.hook].filter(Boolean).join(', '), String(summary.hold ?? '')];
	}));
}

const trackOf = (run, name) => run.tracks.find(track => track.name === name);

function estimatedShare(track, count) {
	const all = Object.values(track.bases).reduce((sum, each) => sum + each, 0);

	return count > 0 ? element('span.soft', ` (${showShare(count, all)} estimated)`) : '';
}

function basisCell(track) {
	const bases = Object.entries(track?.bases ?? {}).sort((one, other) => other[1] - one[1]);

	return !bases.length ? '–' : [bases.map(([basis, count], i) => BASES[basis] +
		(i > 0 ? ` in ${counted(count, 'row')}` : '')).join('; '), estimatedShare(track, track.estimated_instants)];
}

function spanCell(run, name) {
	const track = trackOf(run, name);

	return track?.span_ns ? [showNs(track.span_ns.p50), estimatedShare(track, track.estimated_spans)] : '–';
}

function collectorsTable() {
	return table(['<Collector', '<Command', '<Driven by', '<Its instant is', 'Samples', 'Missed', 'Extra',
		'Restarts', 'Error p50', 'p99', 'Max', 'Span p50'], report.runs.flatMap(run =>
		run.summary.collectors.map(collector => [
			[badge(run.side), element('button.plain.link', {
				title: 'Chart its error',
				onclick: () => chartColumns([ownSeries(run, collector.name + '.error_us').column]),
			}, run.prefix + collector.name)],
			element('code', {title: collector.version ?? ''}, String(collector.command ?? '')),
			collector.drive + (collector.every > 1 ? `, every ${collector.every}` : ''),
			basisCell(trackOf(run, collector.name)),
			WHOLE.format(collector.samples), trouble(collector.missed), trouble(collector.extra),
			trouble(collector.restarts),
			...['p50', 'p99', 'max'].map(key => showNs(collector.error_ns[key])),
			spanCell(run, collector.name),
		])));
}

function messages() {
	const lines = report.runs.flatMap(run => run.notices.map(([time, text]) => element('li',
		element('span.soft', showDuration(time)), badge(run.side),
		run.prefix && run.label + ': ', text)));

	return !lines.length ? '' : element('details', {open: lines.length <= 12},
		element('summary', `${counted(lines.length, 'message')} from lockstep`),
		element('ul.card.messages', lines));
}

function leftOut() {
	const lines = report.runs.flatMap(run => run.troubles.map(text =>
		element('li', badge(run.side), run.prefix && run.label + ': ', text)));

	return lines.length ? [element('h3', 'Left out'), element('ul.card.messages', lines)] : [];
}

function showAlignment() {
	if (isSaved())
		return;
	const cards = report.sides.map(spreadCard);

	byId('alignment').append(...cards, runsTable(), element('h3', 'Collectors'), collectorsTable(),
		hint('An error is a sample’s instant minus its barrier, and the skew is the spread of the ' +
			'errors at one barrier. A span runs from the instant to the sample’s last read. The counts ' +
			'and errors cover each run whole.'), ...leftOut(), messages());
	return Promise.all(cards.map((card, i) => card.querySelector('canvas') &&
		paintSpread(card.querySelector('canvas'), sideSkew(report.sides[i]))));
}

/* What a reader must know before trusting the charts. */
function warnings() {
	const found = report.runs.flatMap(run => {
		const {locked, hold, ending, collectors, clock_steps: steps, workload_status: status} = run.summary;
		const name = report.runs.length > 1 ? lettered(run.side, run.prefix ? run.label : run.name) + ': ' : '';

		if (isSaved())
			return run.troubles.map(text => name + text);
		return [
			!locked && (hold === 'none' ? 'the collectors were only watched, not aligned' :
				'the collectors never locked, so a row’s values may be from different instants'),
			locked && run.summary.skew_ns.p50 > 2 * toleranceNs(run) && toleranceNs(run) > 0 &&
				`most barriers were outside the tolerance of ${showNs(toleranceNs(run))}`,
			(ending === 'failed' || ending === 'recovered') && 'the run did not end in order',
			!ending && 'the run had not ended when this was written',
			status > 0 && `the workload exited with status ${status}`,
			steps > 0 && `the clock was stepped ${counted(steps, 'time')}; the UTC axis does not follow`,
			...collectors.filter(collector => collector.missed > 0).map(collector =>
				`${collector.name} missed ${WHOLE.format(collector.missed)} of ` +
				counted(collector.missed + collector.samples, 'barrier')),
			...collectors.filter(({name, samples}) => samples > 0 && run.troubles.some(text =>
				/^([^:]+): \d/.exec(text)?.[1].split(', ').includes(name))).map(({name}) =>
				`some of ${name}’s output is left out; the end of this page says why`),
			run.summary.lost_events > 0 &&
				`${counted(run.summary.lost_events, 'event')} lost, so rows or values may be missing`,
		].filter(Boolean).map(text => name + text);
	});

	for (const side of report.sides) {
		const loose = side.runs.filter(run => run.summary.clock_error_ns === null);

		if (new Set(side.runs.map(run => run.summary.host)).size > 1 && loose.length)
			found.unshift(`the clock is not synchronized on ${loose.map(run => run.label).join(', ')}, ` +
				'so the hosts may be further apart than their skew says');
	}
	return [...found, ...report.notes];
}
