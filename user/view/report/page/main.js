/* The heading, and the order in which the page is built. */

const WARNINGS_SHOWN = 8;

function aboutSide(side) {
	const {summary, origin_ms: origin} = side.runs[0];
	const names = [...new Set(side.runs.flatMap(run => run.tracks.slice(1).map(track => track.name)))];
	const machine = side.runs.length > 1 ? counted(side.runs.length, 'run') + ' joined' :
		[summary.host, summary.cpus && counted(summary.cpus, 'CPU'),
			summary.kernel && `Linux ${summary.kernel}`].filter(Boolean).join(', ');

	return element('p', badge(side), report.isCompared && element('b', side.name, ' '),
		[origin > 0 && showDate(origin + (side.first + side.period) * 1000),
			isSaved() ? 'a log saved without lockstep' : machine, names.join(', ')].filter(Boolean).join(' · '),
		summary.config?.workload && [' · ', element('code', String(summary.config.workload))]);
}

function figure(name, show) {
	const values = report.sides.map(side => element('strong', badge(side), show(side)));

	return element(report.isCompared ? 'div.card.figure.several' : 'div.card.figure',
		element('span', name), values);
}

function completeShare(side) {
	const complete = sideSkew(side).stats.all?.rows ?? 0;
	const shared = Math.min(...side.runs.map(run => run.last)) -
		Math.max(...side.runs.map(run => run.first));
	const rows = Math.max(Math.round(shared / side.period) + 1, complete,
		side.runs.length === 1 ? side.runs[0].rows : 0);

	return showShare(complete, rows) + ` of ${WHOLE.format(rows)}`;
}

function showHeading() {
	const skew = key => side => showDuration(sideSkew(side).stats.all?.[key] / 1e6);
	const sums = hostSums(), power = sums.length ? sums : powerColumns(), found = warnings();

	document.title = byId('title').textContent = report.title ??
		report.sides.map(side => side.name).join(' vs ');
	byId('about').append(...report.sides.map(aboutSide));
	byId('figures').append(figure('Duration', side => showDuration(side.last - side.first)),
		figure('Period', side => showDuration(side.period)));
	if (!isSaved())
		byId('figures').append(figure(report.runs.length > report.sides.length ? 'Complete, of the shared barriers' :
			'Complete barriers', completeShare),
			figure('Median skew', skew('p50')), figure('Worst skew', skew('max')));
	if (report.sides.some(side => sideSpans(side).length))
		byId('figures').append(figure('Median span', side => showSpan(sideSpans(side), 'p50')));
	if (power.length === 1)
		byId('figures').append(figure(`Energy, ${power[0].name}`,
			side => energyCell(power[0].series[side.index], 'all')));
	byId('warnings').append(...found.slice(0, WARNINGS_SHOWN).map(text => element('li', text)));
	if (found.length > WARNINGS_SHOWN)
		byId('warnings').append(element('details',
			element('summary', `and ${found.length - WARNINGS_SHOWN} more`),
			found.slice(WARNINGS_SHOWN).map(text => element('li', text))));
	byId('made').textContent = `Made by lockstep ${report.version}. This file holds every row, and ` +
		'needs no network.';
}

function showContents() {
	for (const section of document.querySelectorAll('section:not([hidden])'))
		byId('contents').append(element('button.plain.link',
			{onclick: () => section.scrollIntoView()}, section.firstElementChild.textContent));
}

async function main() {
	await loadReport();
	showHeading();
	showPhases();
	showEnergy();
	showColumns();
	byId('alignment').hidden = byId('states').hidden = isSaved();
	if (report.runs.some(run => run.origin_ms === 0))
		byId('clock').hidden = true;
	showContents();
	startView();
	startRuler();
	startPicker();
	redraw();
	await Promise.all([startCharts(), isSaved() || startStates(), showPairs(), showAlignment()]);
	/* Tests and the benchmark wait for this: the milliseconds until everything is drawn. */
	requestAnimationFrame(() => setTimeout(() => {
		document.body.dataset.ready = Math.round(performance.now());
	}));
}

main().catch(error => {
	document.body.dataset.error = error.stack;
	byId('warnings').append(element('li', `This report can't be shown: ${error.message}. The file ` +
		'may be cut short, or the browser older than 2023.'));
});
