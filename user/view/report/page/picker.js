/* The search for a column to chart, by its name or by what it means. */

const MATCHES_SHOWN = 100, TOGETHER_MOST = 1000;
const ROLES_IN_ORDER = ['measure', 'program', 'tool', 'process', 'own'];

function rangeText({sample: {stats: {all}}, unit}) {
	return !all ? 'no values' : all.min === all.max ? `always ${showQuantity(all.min, unit)}` :
		`${showQuantity(all.min, unit)} to ${showQuantity(all.max, unit)}`;
}

/*
 * The very name comes first. Then what moves comes before what is idle, and the machine before one process. Then
 * names with the words come before what the words only describe.
 */
function findColumns(query) {
	const matches = matcher(query), wanted = query.trim().toLowerCase();
	const isIdle = series => !varies(series) || series.stats.all.max < series.least;
	const distance = ({name, sample, series}) => name.toLowerCase() === wanted ? 0 :
		1 + 200 * !series.some(varies) + 100 * (sample.role === 'process') + 10 * !matches(name) +
		ROLES_IN_ORDER.indexOf(sample.role) + 0.5 * series.every(isIdle) + 0.1 * sample.was_total;

	return sortedBy(report.columns.filter(column => matches(column.words)), distance, -1);
}

/* Those of hosts, of a histogram's buckets, and of too many instances to choose from one by one. */
function findFamilies(found) {
	const places = new Map(found.map((column, place) => [column, place]));

	return [...report.families].filter(([name, columns]) => columns.length > 1 &&
		(name[0] === '*' || columns.length > SERIES_COLOURS || columns.some(isBucket)) &&
		columns.every(column => places.has(column)) && columns.some(column => column.series.some(varies)))
		.map(([name, columns]) => [name, columns, sortedBy(columns, column => places.get(column), -1)[0]]);
}

function matchEntries(query) {
	const found = findColumns(query), families = findFamilies(found);
	const entry = (name, about, note, choices) => element('button.plain',
		{tabIndex: -1, onclick: () => showCharts(choices())},
		element('span', described(name, about)), soft(note));
	const emptyCount = report.runs.flatMap(run => run.empty).filter(matcher(query)).length;
	const familyEntry = ([name, columns]) => entry(plainName(name),
		name.includes('process[*]') ? 'each process name' : columns[0].about,
		`all ${counted(columns.length, name[0] === '*' ? 'host' : 'instance')}`, () => choicesFor(name));
	/* A family stands before the first of its members. */
	const entries = found.slice(0, MATCHES_SHOWN).flatMap(column => [
		...families.filter(([, , first]) => first === column).map(familyEntry),
		entry(column.name, column.about, rangeText(column), () => choicesFor(column.id))]);

	return [...entries,
		found.length > MATCHES_SHOWN && element('p.soft', `and ${found.length - MATCHES_SHOWN} more`),
		query.trim() && found.length > 1 && found.length <= TOGETHER_MOST &&
			entry(`Chart all ${found.length}`, '', '', () => choicesTogether(found)),
		!found.length && element('p.soft', emptyCount ? 'That column has no values; see “Left out” below.' :
			'No column has these words in its name or its meaning.')].filter(Boolean);
}

function startPicker() {
	const search = byId('search'), list = byId('matches');
	const show = () => {
		list.replaceChildren(...matchEntries(search.value));
		list.hidden = false;
	};

	search.placeholder = `Add a chart: search ${counted(report.columns.length, 'column')}`;
	search.oninput = search.onclick = show;
	list.onclick = () => search.value = '';
	/* Safari gives a clicked button no focus, so the list would close before the click. */
	list.onmousedown = event => event.preventDefault();
	search.parentNode.addEventListener('focusout', event => {
		list.hidden ||= !search.parentNode.contains(event.relatedTarget);
	});
	search.parentNode.onkeydown = event => {
		const entries = [search, ...list.querySelectorAll('button')], at = entries.indexOf(event.target);

		onKeys({
			Enter: at === 0 && !list.hidden && (() => entries[1]?.click()),
			ArrowDown: () => list.hidden ? show() : entries[at + 1]?.focus(),
			ArrowUp: () => entries[at - 1]?.focus(),
			Escape: () => {
				search.focus();
				list.hidden = true;
			},
		})(event);
	};
}
