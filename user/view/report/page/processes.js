/* The processes that used most, summed by name. */

const PROCESSES_AT_FIRST = 10;
const USES = [['CPU time', 'cpu_s', 's', 'Most CPU time'], ['Peak memory', 'max_rss_bytes', 'B', 'Most memory'],
	['Read from disk', 'read_bytes', 'B', 'Read most'], ['Written to disk', 'write_bytes', 'B', 'Wrote most']];

const isOwn = ({owner}) => [null, 'workload', 'server'].includes(owner);

function programLink(name, keys) {
	return link(name, 'Chart these processes', () => showCharts(keys.flatMap(key =>
		choicesFor(onAllHosts(`process[${name}].${PROGRAM_FIGURES[key][0]}`)))));
}

function leadersTable() {
	const leaderOf = ({processes}, key) => sortedBy(processes.filter(isOwn), each => each[key], 1)[0];

	return table([phaseColumn(), groupColumn(each => each.group), ...USES.map(([, key, unit, title]) =>
		[title, each => leaderOf(each, key)?.[key],
			(amount, each) => amount > 0 ? [programLink(leaderOf(each, key).name, [key]), ' ',
				soft(showQuantity(amount, unit))] : '–'])], summedPhases());
}

function programsTable(phase) {
	const programs = report.groups.flatMap(group =>
		(summaryIn(group, phase)?.processes ?? []).map(each => ({...each, group})));
	/* The workload's own come first. */
	const inOrder = sortedBy(sortedBy(programs, each => each.cpu_s, 1), each => Number(isOwn(each)), 1);
	const most = key => Math.max(...programs.map(each => each[key]));

	return table([
		['<Name', each => each.name, (name, each) =>
			programLink(name, USES.map(([, key]) => key).filter(key => each[key] > 0))],
		groupColumn(each => each.group),
		programs.some(each => each.owner) && ['<Owner', each => each.owner],
		['Processes seen', each => each.processes],
		...USES.map(([title, key, unit]) => [title, each => each[key], (amount, each) =>
			[key === 'max_rss_bytes' && each.max_rss_is_bound && 'at most ', showQuantity(amount, unit),
				bar(amount / most(key), seriesColour(each.group.index))]]),
	], inOrder, PROCESSES_AT_FIRST);
}

function showProcesses() {
	const section = byId('processes'), hasPhases = report.phases.length > 1;
	const phase = choice('processes-phase', 'Phase',
		[[report.groups[0].answer.workload ? 'While the workload ran' : phaseName('all'), 'all'],
			...hasPhases ? phaseOptions().slice(1) : []]);

	section.hidden = report.groups.every(group => !group.answer.processes.length);
	section.append(leadersTable(), element('h3', 'The busiest'));
	controlled(section, [phase], () => [programsTable(phaseOf(phase.value)),
		meansHint('The memory is the greatest in any of them.'),
		...report.groups.map(group => group.answer.processes_note &&
			hint(lettered(group, group.answer.processes_note))),
		hint(report.groups.every(group => group.answer.processes[0]?.owner) ?
			'The kernel has counted every process, however short. The memory is that of the largest.' :
			'These are of the whole machine. A process that starts and ends between two samples is not ' +
			'seen: its CPU time is missing, and its I/O is under “children of” its parent.')]);
}
