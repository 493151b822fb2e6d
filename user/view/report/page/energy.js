/* The joules of each power sensor, for each phase. */

const SENSORS_AT_FIRST = 8;

/* {id, name, stats, group, column}: the sums over hosts first, and then the largest. */
function sensorsOf(group) {
	const single = group.runs.flatMap(run => run.series.filter(series => series.is_power))
		.map(({column, stats}) => ({id: column.id, stats, column}));

	return [group.sums.map(({name, stats}) => ({id: name, stats})), single]
		.flatMap(some => sortedBy(some, each => each.stats.all?.joules, 1))
		.map(each => ({...each, group, name: plainName(each.id)}));
}

/* For items that are a sensor with a `phase`. */
function energyColumns() {
	const stats = item => item.stats[item.phase] ?? {};

	return [
		groupColumn(item => item.group),
		['Energy', item => stats(item).joules, (joules, item) =>
			atLeast(showQuantity(joules, 'J'), stats(item).partial)],
		['In Wh', item => stats(item).watt_hours, (amount, item) =>
			atLeast(showQuantity(amount, 'Wh'), stats(item).partial)],
		['Mean power', item => stats(item).watts, watts => showQuantity(watts, 'W')],
		['Sampled time', item => stats(item).seconds, (seconds, item) =>
			[stats(item).partial && element('span.bad', 'incomplete: '), showDuration(seconds)]],
	];
}

function showEnergy() {
	const sensors = report.groups.flatMap(sensorsOf), section = byId('energy');
	const names = [...new Set(sensors.map(each => each.name))];
	const sensor = choice('energy-sensor', 'Sensor', names.map(name => [name, name]));

	section.hidden = !sensors.length;
	section.append(table([['<Sensor, over ' + phaseName('all').toLowerCase().replace(/^w/, 'the w'),
		each => each.name, (name, {column}) => column ? described(columnLink(column), column.about) : name],
	...energyColumns()], sensors.map(each => ({...each, phase: 'all'})), SENSORS_AT_FIRST));
	if (report.phases.length) {
		section.append(element('h3', 'By phase'));
		controlled(section, [sensor], () => table([phaseColumn(), ...energyColumns()],
			allPhases().slice(1).flatMap(phase => sensors.filter(each => each.name === sensor.value)
				.map(each => ({...each, phase})))));
	}
	section.append(meansHint() || '', hint('Power times time, added up. The whole run includes any time ' +
		'before and after a workload, which the card at the top leaves out. ' +
		'Missing samples are not filled in, and ≥ marks a sum that lacks some. ' +
		'Sensors often overlap, so different ones are not added.'));
}
