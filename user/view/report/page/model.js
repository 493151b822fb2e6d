/*
 * The model that page.c writes. A group is a case: one run, several hosts' runs joined, or trials, of
 * which the page has the middle one. Groups are compared with the first. A column is one name, with
 * at most one series in each group. A family is one quantity over hosts or over instances. Times are
 * in seconds from the group's first row.
 */

const report = {columns: [], series: [], named: new Map(), families: new Map()};

const OWN_MEANINGS = {
	skew_us: 'how far apart the tools read, in each row',
	joint_skew_us: 'how far apart the hosts read, each by its own clock',
	error_us: 'how late the tool read, from the instant that it was meant to',
	window_ms: 'the time that the sample’s rates and counts cover',
	span_ms: 'how long the tool took to read',
	age_ms: 'how old the sample was at its row',
	estimated: '1 where the time of the reading was estimated, and not seen',
};
const PROGRAM_MEANINGS = {cpu: 'CPUs used by', memory: 'resident memory of', read: 'read from disk by',
	write: 'disk writes of'};
/* What people search for, beside the words of a column's name and meaning. */
const KEYWORDS = [
	['cpu usage utilization', ({about, unit}) => /^CPUs|share of CPU time/.test(about) || unit === 'CPUs'],
	['memory usage', ({about}) => /memory in use|resident memory/.test(about)],
	['iops', ({about}) => /^((read|write) )?requests that the disk completed/.test(about)],
	['throughput bandwidth', ({unit, name}) => /(B|bit)\/s$/.test(unit) || /\b[tqro]ps|requests.s/i.test(name)],
	['watts power', ({sample}) => sample.is_power],
];
/* An instance that is the sum of the others would dwarf them. */
const SUMS = /^(all|cpu|total|sum)$/i;

/* In the table's names, a dot or a percent sign in an instance is encoded. */
const plainName = id => id.replace(/%2E|%25/g, decodeURIComponent);
const addTo = (map, key, item) => map.set(key, map.get(key) ?? []).get(key).push(item);

function aboutSeries({role, name, instance, about}) {
	return role === 'program' ? `${PROGRAM_MEANINGS[name]} all processes named ${instance}` :
		(role === 'own' ? OWN_MEANINGS[name] : about) ?? '';
}

function newColumn(id, series) {
	const {run, role, collector, instance, name, path} = series;
	const column = {id, name: plainName(id), about: aboutSeries(series), sample: series, series: [],
		unit: role === 'program' && name === 'cpu' ? 'CPUs' :
			series.unit + (series.kind === 'count' ? ' per row' : '')};

	column.unit = column.unit.trim();
	column.words = joined([column.name, id, column.about,
		...KEYWORDS.map(([words, test]) => test(column) && words)], ' ');
	addTo(report.named, id, column);
	if (id !== path)
		addTo(report.families, '*.' + path, column);
	if (instance && !SUMS.test(instance))
		addTo(report.families, run.prefix +
			(role === 'program' ? `process[*].${name}` : `${collector}.*.${name}`), column);
	report.columns.push(column);
	return column;
}

function addRun(run, group) {
	const tracks = new Map(run.tracks.map(track => [track.name, track]));

	run.group = group;
	run.spans = run.marks.filter(mark => 'end' in mark).sort((a, b) => a.depth - b.depth);
	for (const series of run.series) {
		const id = (series.path === 'joint_skew_us' ? '' : run.prefix) + series.path;
		/* Values in different units can't be compared, so they are different columns. */
		const isAlike = ({sample}) => ['unit', 'kind', 'role'].every(key => sample[key] === series[key]);

		Object.assign(series, {run, track: tracks.get(series.collector)});
		series.column = report.named.get(id)?.find(isAlike) ?? newColumn(id, series);
		series.column.series[group.index] = series;
		if (series.role === 'own' && series.name === 'error_us')
			series.track.errors = series;
		report.series[series.id] = series;
	}
}

function addGroup(group, index) {
	const {runs, comparison} = group;

	Object.assign(group, {
		index,
		letter: index < 26 ? String.fromCharCode(65 + index) : String(index + 1),
		name: (index ? comparison.other : report.groups[1]?.comparison.base)?.label ??
			group.name.replace(/(.)\/+$/, '$1'),
		first: Math.min(...runs.map(run => run.first - run.period)),
		last: Math.max(...runs.map(run => run.last)),
		/* These differ from those where the first and the last row are short. */
		begin: Math.min(...runs.map(run => run.begin)),
		end: Math.max(...runs.map(run => run.end)),
		period: runs[0].period,
		shift: 0,
	});
	runs.forEach(run => addRun(run, group));
	group.marked = runs.find(run => run.spans.length) ?? runs[0];
}

async function loadReport() {
	Object.assign(report, await unpack('model').json());
	report.runs = report.groups.flatMap(group => group.runs);
	await Promise.all(report.runs.map(async run => {
		run.series = (await Promise.all(run.series.map(id => unpack(id).json()))).flat();
	}));
	report.groups.forEach(addGroup);
	report.isCompared = report.groups.length > 1;
	report.hasTrials = report.groups.some(group => group.trials.length > 1);
	report.isPart = Boolean(report.part.from || report.part.to);
	/* A log that was saved without lockstep has no barriers, and so no alignment. */
	report.isSaved = report.runs[0].summary.saved === true;
}

const columnsNamed = name => report.named.get(name) ?? report.families.get(name) ?? [];
const varies = series => series.stats.all && series.stats.all.min !== series.stats.all.max;
const isBucket = ({sample}) => sample.kind !== 'gauge' &&
	/(^|\/)(\d+-\d+|[<>]=?-?\d+)$|(^|,)le=/.test(sample.instance);

const badge = group => report.isCompared &&
	element('span.badge', {style: `background: var(--${seriesColour(group.index)})`}, group.letter);
const lettered = (group, text) => report.isCompared ? `${group.letter} ${text}` : text;
const runName = run => [badge(run.group), run.host || run.group.name];
const groupColumn = groupOf => report.isCompared && ['<Run', item => groupOf(item).letter,
	(_, item) => [badge(groupOf(item)), groupOf(item).name]];

/* A phase is 'all', or its place in report.phases. */
const allPhases = () => ['all', ...report.phases.keys()];
const phaseName = phase => report.phases[phase] ?? (report.isPart ? 'This part' : 'Whole run');
const phaseOf = text => /^\d/.test(text) ? Number(text) : 'all';
const phaseOptions = () => allPhases().map(phase => [phaseName(phase), phase]);

/* A host's [begin, end] in a phase: that of the nth time, from 1, or for 0 all. */
const nthSpans = (spans = [], nth) => nth ? spans.slice(nth - 1, nth) : spans;

/* From the first host's begin to the last one's end. The phase 'work' is the workload's time. */
function spanOf(hosts, phase, nth) {
	const all = hosts.map(host => nthSpans(host.extents[phase], nth)).filter(spans => spans.length);

	return all.length ? {begin: Math.min(...all.map(spans => spans[0][0])),
		end: Math.max(...all.map(spans => spans.at(-1)[1]))} : undefined;
}

const slowestRun = (runs, phase) =>
	sortedBy(runs, run => run.extents[phase].reduce((sum, [begin, end]) => sum + end - begin, 0), 1)[0];

const summaryIn = (group, phase) => phase === 'all' ? group.answer :
	group.answer.phases.find(each => each.name === phaseName(phase));

const MEANS_HINT = 'The figures are means over all the trials.';
const meansHint = (more = '') => report.hasTrials && hint(`${MEANS_HINT} ${more}`);

/* For what only the rows of one trial can show. */
function middleHint() {
	return report.hasTrials && hint('This is of the trial whose goal is the median: ' +
		report.groups.map(group => group.runs[0].name).join(' and ') + '.');
}
