/* The address holds the view, so that a reload or a link shows the same. */

/* Browsers refuse an address that changes too often, as it would during a drag. */
const ADDRESS_PAUSE_MS = 350;

const address = {writtenAt: -Infinity, timer: 0};

function viewText() {
	const chosen = JSON.stringify(charts.map(chart => chart.choice));

	return new URLSearchParams([
		isZoomed() && ['zoom', [view.begin, view.end]],
		view.anchor !== 'all' && ['line-up', phaseName(view.anchor)],
		view.isUtc && ['clock', 'utc'],
		chosen !== JSON.stringify(report.firstCharts) && ['charts', chosen],
	].filter(Boolean)).toString();
}

function rememberView() {
	const wait = address.writtenAt + ADDRESS_PAUSE_MS - performance.now();

	clearTimeout(address.timer);
	if (wait > 0) {
		address.timer = setTimeout(rememberView, wait);
	} else if (viewText() !== location.hash.slice(1)) {
		address.writtenAt = performance.now();
		history.replaceState(null, '', '#' + viewText());
	}
}

/* An address may be cut, or meant for another report. What can't be used of it is passed over. */
function chartsIn(text) {
	try {
		return JSON.parse(text).map(({title, unit, names, off}) =>
			({title: String(title), unit, names: [...names], off: [...off]}));
	} catch {
		return report.firstCharts;
	}
}

function recallView() {
	const parts = new URLSearchParams(location.hash.slice(1));
	const [begin, end] = (parts.get('zoom') ?? '').split(',').map(Number);
	const anchor = report.phases.indexOf(parts.get('line-up'));

	clearTimeout(address.timer);
	view.isUtc = parts.get('clock') === 'utc' && !byId('clock').hidden;
	lineUp(anchor < 0 ? 'all' : anchor);
	[view.begin, view.end] = end - begin >= SPAN_LEAST / 2 && Math.max(-begin, end) < 1e10 ?
		[begin, end] : wholeRange();
	const drawn = setCharts(chartsIn(parts.get('charts')));

	redraw();
	return drawn;
}
