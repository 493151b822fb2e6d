/* Unpacks what timeline.c writes, and gives each process a line under its parent. */

/* A block's numbers, as an object for each row. Times are in microseconds there. */
async function loadRows(id, keys) {
	const numbers = await unpack(id).arrayBuffer().then(parseNumbers), rows = [];

	for (let at = 0; at < numbers.length;) {
		const row = {};

		for (const key of keys)
			row[key] = numbers[at++];
		row.begin /= 1e6;
		row.end /= 1e6;
		rows.push(row);
	}
	return rows;
}

/* A child that begins after another's whole family has ended takes over its lines. */
function packChildren(parent) {
	const ending = [...parent.children].sort((a, b) => a.last - b.last), heights = [], free = [];
	let ended = 0;

	for (const child of parent.children) {
		while (ending[ended].slot >= 0 && ending[ended].last <= child.begin)
			free.push(ending[ended++].slot);
		child.slot = free.pop() ?? heights.length;
		heights[child.slot] = Math.max(heights[child.slot] ?? 0, child.height);
	}
	parent.height = 1;
	parent.offsets = heights.map(height => (parent.height += height) - height);
	parent.last = Math.max(parent.end, ending.at(-1)?.last ?? parent.end);
}

/* Returns a function that finds a process by its pid, which may have been used again, and a time. */
function plantTree(processes) {
	const root = {children: [], line: -1}, byPid = new Map();
	const find = (pid, time) => byPid.get(pid)?.findLast(each => each.begin <= time) ?? byPid.get(pid)?.[0];

	for (const each of processes.sort((a, b) => a.begin - b.begin || a.pid - b.pid)) {
		Object.assign(each, {parent: find(each.parent, each.begin), children: []});
		(each.parent ?? root).children.push(each);
		addTo(byPid, each.pid, each);
	}
	[root, ...processes].reverse().forEach(packChildren);
	for (const each of processes)
		each.line = (each.parent ?? root).line + (each.parent ?? root).offsets[each.slot];
	return find;
}

/* The line of all of them, and then one for each program, the busiest first. */
function outsidersOf(accounts, slices, {begin, end}) {
	const isOutside = ({owner}) => owner !== 'workload' && owner !== 'server';
	const busy = accounts.filter(each => isOutside(each) && each.amounts.length).map(each => ({...each,
		name: each.name || `brief (${each.owner})`, s: each.amounts.reduce((sum, {s}) => sum + s, 0)}));

	return [{name: 'others', amounts: slices.filter(each => isOutside(each.account) && each.state === 'running')},
		...sortedBy(busy, each => each.s, 1)].map((account, i) => ({account, begin, end, line: -2 - i}));
}

async function unpackTasks({tasks}) {
	const [{accounts, commands}, steps, slices, processes] = await Promise.all([unpack(tasks.names).json(),
		loadRows(tasks.steps, ['begin', 'end', 'share', 'account', 'state', 'call', 'pid']),
		loadRows(tasks.slices, ['begin', 'end', 'account', 'state', 's']),
		loadRows(tasks.processes, ['pid', 'parent', 'account', 'begin', 'end', 'cpu_us', 'read', 'written',
			'status', 'command'])]);

	accounts.forEach(each => Object.assign(each, {amounts: [], states: new Set()}));
	for (const each of [...steps, ...slices]) {
		Object.assign(each, {account: accounts[each.account], state: tasks.states[each.state][0]});
		each.account.states.add(each.state);
	}
	for (const each of slices) {
		each.s /= 1e6;
		each.account.amounts.push(each);
	}
	for (const each of processes) {
		each.begin = Number.isNaN(each.begin) ? tasks.begin : each.begin;
		each.end = Math.max(Number.isNaN(each.end) ? tasks.end : each.end, each.begin);
		Object.assign(each, {account: accounts[each.account], command: commands[each.command]});
	}
	const find = plantTree(processes);

	for (const step of steps)
		Object.assign(step, {s: step.share * (step.end - step.begin), call: tasks.calls[step.call],
			process: find(step.pid, step.end)});
	return {begin: tasks.begin, end: tasks.end, words: new Map(tasks.states), accounts, steps, processes,
		outsiders: outsidersOf(accounts, slices, tasks)};
}

const loadTasks = run => run.tasks.unpacked ??= unpackTasks(run);
