/* The address holds the view, so that a reload, a link or Back shows the same. */

/* Browsers refuse an address that changes too often, as it would during a drag. */
const ADDRESS_PAUSE_MS = 350;

const address = {writtenAt: -Infinity, timer: 0, isStep: false, isRecalling: true};

const keptControls = () => [...document.querySelectorAll('.kept')];
const readingPlaces = () => [...document.querySelectorAll('section:not([hidden]), .chart')];
const nameOfPlace = place => place.id || `chart-${charts.findIndex(chart => chart.box === place) + 1}`;

/* It stands between `view` and `end`, so that one that was cut short can be told. */
function viewText() {
	const chosen = JSON.stringify(charts.map(chart => chart.choice));
	const parts = new URLSearchParams([
		view.place?.isConnected && ['at', nameOfPlace(view.place)],
		isZoomed() && ['zoom', [view.begin, view.end]],
		view.phase !== 'all' && ['phase', phaseName(view.phase)],
		view.nth !== 1 && ['nth', view.nth],
		view.row !== null && ['row', view.row],
		view.anchor !== 'all' && ['line-up', phaseName(view.anchor)],
		view.isUtc && ['clock', 'utc'],
		view.part && ['part', view.part],
		...keptControls().map(each => each.value !== each.dataset.first && [each.id, each.value]),
		chosen !== JSON.stringify(report.firstCharts) && ['charts', chosen],
	].filter(Boolean)).toString();

	return parts && `view&${parts}&end`;
}

function writeAddress() {
	if (viewText() !== location.hash.slice(1)) {
		address.writtenAt = performance.now();
		history[address.isStep ? 'pushState' : 'replaceState'](null, '', '#' + viewText());
	}
	address.isStep = false;
}

/* It waits for the action to end, which may yet turn out to be a step that Back undoes. */
function rememberView(isStep = false) {
	if (address.isRecalling)
		return;
	address.isStep ||= isStep;
	clearTimeout(address.timer);
	address.timer = setTimeout(writeAddress,
		address.isStep ? 0 : address.writtenAt + ADDRESS_PAUSE_MS - performance.now());
}

function notePlace() {
	view.place = scrollY > 0 && readingPlaces().findLast(each =>
		each.getBoundingClientRect().top <= byId('ruler').offsetHeight + 20) || null;
	rememberView();
}

function chartsIn(text, lack) {
	try {
		const choices = JSON.parse(text).map(({title, unit, names, off}) =>
			({title: String(title), unit, names: [...names], off: [...off]}));

		choices.filter(each => !chosenColumns(each).length).forEach(each => lack(`the chart “${each.title}”`));
		return choices;
	} catch {
		if (text !== null)
			lack('its charts');
		return report.firstCharts;
	}
}

function recallTimes(parts, lack) {
	const [begin, end] = (parts.get('zoom') ?? '').split(',').map(Number);
	const phaseIn = key => report.phases.includes(parts.get(key)) ? report.phases.indexOf(parts.get(key)) :
		(parts.has(key) && lack(`the phase “${parts.get(key)}”`), 'all');

	view.isUtc = parts.get('clock') === 'utc' && !byId('clock').hidden;
	view.nth = /^\d+$/.test(parts.get('nth')) ? Number(parts.get('nth')) : 1;
	view.row = view.cursor = parts.has('row') && Number.isFinite(Number(parts.get('row'))) ?
		Number(parts.get('row')) : null;
	view.part = parts.get('part');
	lineUp(phaseIn('line-up'));
	const isInside = end > begin && end > earliest() && begin < wholeRange()[1];

	if (parts.has('zoom') && !isInside)
		lack('its zoom');
	setRange(...isInside ? [begin, end] : wholeRange(), phaseIn('phase'));
}

/* An address may be cut, or meant for another report. What can't be used of it is named. */
async function recallView() {
	const all = [...new URLSearchParams(location.hash.slice(1))], lacking = [], lack = what => lacking.push(what);
	const isCut = all[0]?.[0] === 'view' && all.at(-1)[0] !== 'end';
	const parts = new Map(isCut ? all.slice(0, -1) : all);

	clearTimeout(address.timer);
	address.isRecalling = true;
	keptControls().forEach(each => setControl(each, parts.get(each.id) ?? each.dataset.first));
	recallTimes(parts, lack);
	const drawn = setCharts(chartsIn(parts.get('charts') ?? null, lack));

	view.begun();
	await Promise.all([drawn, ...report.drawing]);
	view.place = readingPlaces().find(each => nameOfPlace(each) === parts.get('at'));
	(view.place ?? document.body).scrollIntoView();
	address.isRecalling = false;
	tell(joined([isCut && 'This address was cut short, so it shows only a part of the view that was sent.',
		lacking.length && `This report can’t show what the address asks for: ${lacking.join(', ')}.`], ' '));
}

function startAddress() {
	history.scrollRestoration = 'manual';
	addEventListener('hashchange', recallView);
	addEventListener('scroll', notePlace);
	for (const kind of ['input', 'change'])
		addEventListener(kind, () => rememberView());
	return recallView();
}
