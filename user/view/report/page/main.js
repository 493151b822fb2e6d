/* The order in which the page is built. */

function showContents() {
	for (const heading of document.querySelectorAll('main section:not([hidden]) > h2')) {
		heading.tabIndex = -1;
		byId('contents').append(link(heading.textContent, '', () => goTo(heading, heading.parentNode)));
	}
	byId('made').textContent = `Made by lockstep ${report.version}, which has monitoring tools sample at the ` +
		'same instants. This file needs no network.';
	byId('band-hint').hidden = !report.hasTrials;
}

async function main() {
	await loadReport();
	/* What is still being unpacked or painted. */
	report.drawing = [];
	byId('page').hidden = false;
	byId('opening').hidden = true;
	[showAnswer, showVerdict, showChanges, showTrials, showPath, showPhases, showProcesses, showEnergy,
		showColumns, showPairs, showAlignment, showOmissions, startView, startZoom, startRuler, startTimelines,
		startFlame, startStates, startPicker, startCharts, showContents].forEach(step => step());
	await startAddress();
	/* Tests and the benchmark wait for this: the milliseconds until everything is drawn. */
	requestAnimationFrame(() => setTimeout(() => {
		document.body.dataset.ready = Math.round(performance.now());
	}));
}

/* A damaged block shows only when its column is charted. */
addEventListener('unhandledrejection', ({reason}) => {
	document.body.dataset.error = reason.stack ?? reason;
	Object.assign(byId('opening'), {hidden: false, className: 'trust warning', textContent:
		`Some or all of this report can’t be shown: ${reason.message}. The file may be damaged, or the ` +
		'browser older than 2023. Ask for a new copy, or try a newer browser.'}).scrollIntoView();
});
main();
