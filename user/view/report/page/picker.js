/* Which columns get a chart: those that the page opens with, and those that the user finds. */

const MATCHES_SHOWN = 100, CHARTS_AT_FIRST = 8;

/* For each title, the first rule that finds anything is used: [preset, instance, names]. */
const USUAL_CHARTS = {
	'CPU': [
		['mpstat', /^all$/, /^%(usr|nice|sys|iowait)$/],
		['sar', /^all$/, /^%(user|usr|nice|system|sys|iowait)$/],
		['iostat', /^$/, /^%(user|nice|system|iowait)$/],
		['vmstat', /^$/, /^(us|sy|wa)$/],
		['turbostat', /^$/, /^Busy%$/],
		['procfs', /^cpu$/, /^(user|nice|system|iowait)$/],
	],
	'Context switches': [
		['vmstat', /^$/, /^cs$/],
		['sar', /^$/, /^cswch\/s$/],
		['perf', /^$/, /^(cs|context-switches)$/],
	],
	'Disk': [
		['iostat', /./, /^([rw][kM]B\/s|[kM]B_(read|wrtn)\/s)$/],
		['sar', /./, /^[rw]kB\/s$/],
		['vmstat', /^$/, /^b[io]$/],
	],
	'Network': [['sar', /./, /^[rt]xkB\/s$/]],
	'Memory': [['free', /^Mem/, /^used$/], ['sar', /^$/, /^kbmemused$/]],
	'Instructions': [['perf', /^$/, /^(instructions|cycles)$/]],
	'Page faults': [['perf', /^$/, /^page-faults$/]],
	'Processes': [['pidstat', /./, /^%CPU$/], ['top', /./, /^%CPU$/]],
	'GPU': [['nvidia-smi', /^/, /^(utilization\.gpu|sm)$/]],
};

const weight = column => {
	const stats = column.sample.stats.all;

	return stats ? Math.abs(stats.mean) * stats.rows : 0;
};

/* The largest few of one unit, each with its namesakes on the other hosts, in the tool's order. */
function largest(columns, most) {
	const ranked = [...columns].sort((a, b) => weight(b) - weight(a));
	const width = Math.max(...report.sides.map(side => side.runs.length)) * report.sides.length;
	const paths = [...new Set(ranked.filter(column => column.sample.unit === ranked[0].sample.unit)
		.map(column => column.sample.path))].slice(0, Math.max(Math.floor(most / width), 1));

	return columns.filter(({sample}) => paths.includes(sample.path) &&
		sample.unit === ranked[0].sample.unit).slice(0, LINES_MOST);
}

function firstCharts() {
	const own = name => report.columns.filter(({sample}) => sample.own && sample.path === name);
	const tools = report.columns.filter(column => !column.sample.own);
	const moving = tools.filter(column => column.series.some(varies));
	const power = tools.filter(column => column.sample.watts);
	const chosen = [];

	for (const [title, rules] of Object.entries(USUAL_CHARTS)) {
		const found = rules.map(([preset, instance, name]) => moving.filter(({sample}) =>
			sample.track.preset === preset && instance.test(sample.instance) &&
			name.test(sample.name))).find(columns => columns.length);

		if (found)
			chosen.push({title, columns: largest(found, 4)});
	}
	if (power.length)
		chosen.push({title: 'Power', columns: largest(power, 4)});

	/* Every collector is in sight, and a short stack is filled up. */
	const isShown = test => chosen.some(chart => chart.columns.some(column => test(column.sample)));
	const add = ({sample}) => chosen.push({columns: tools.filter(other =>
		other.sample.path === sample.path && other.sample.unit === sample.unit)
		.slice(0, LINES_MOST)});

	for (const column of [...moving, ...tools])
		if (chosen.length < CHARTS_AT_FIRST &&
		    !isShown(shown => shown.collector === column.sample.collector))
			add(column);
	for (const column of moving)
		if (chosen.length < 4 && !isShown(shown => shown.path === column.sample.path))
			add(column);
	if (!isSaved())
		chosen.push({title: 'Skew', columns: own(own('joint_skew_us').length ? 'joint_skew_us' : 'skew_us')});
	return chosen;
}

function matchEntry(column, choose) {
	const stats = column.sample.stats.all;

	return element('button.plain', {onclick: () => choose([column])}, element('span', column.name),
		element('span.soft', !stats ? 'no values' : (stats.min === stats.max ?
			`always ${showNumber(stats.min)}` :
			`${showNumber(stats.min)} to ${showNumber(stats.max)}`) + ' ' + unitOf(column.sample)));
}

function startPicker() {
	const search = byId('search'), list = byId('matches');
	const choose = columns => {
		list.hidden = true;
		search.value = '';
		chartColumns(columns);
	};
	const show = () => {
		const matches = matcher(search.value);
		const found = report.columns.filter(column => matches(column.name)).sort((a, b) =>
			(b.name === search.value) - (a.name === search.value) || a.sample.own - b.sample.own);
		const isFew = found.length > 1 && found.length <= LINES_MOST;

		list.replaceChildren(...found.slice(0, MATCHES_SHOWN).map(column => matchEntry(column, choose)));
		if (isFew)
			list.append(element('button.plain.link', {onclick: () => choose(found)},
				`Chart all ${found.length}`));
		if (!found.length || found.length > MATCHES_SHOWN)
			list.append(element('p.soft', found.length ?
				`and ${found.length - MATCHES_SHOWN} more` : 'No column has such a name.'));
		list.hidden = false;
	};

	search.placeholder = `Search ${counted(report.columns.length, 'column')} to add a chart`;
	search.oninput = search.onfocus = show;
	/* Safari gives a clicked button no focus, so the list would close before the click. */
	list.onmousedown = event => event.preventDefault();
	search.parentNode.addEventListener('focusout', event => {
		list.hidden ||= !search.parentNode.contains(event.relatedTarget);
	});
	search.parentNode.onkeydown = ({key, target}) => {
		if (key === 'Enter' && target === search && !list.hidden)
			list.querySelector('button')?.click();
		else if (key === 'ArrowDown')
			(target === search ? list.firstChild : target.nextSibling)?.focus();
		else if (key === 'ArrowUp')
			(target.previousSibling ?? search).focus();
		else if (key === 'Escape')
			list.hidden = true;
	};
}
