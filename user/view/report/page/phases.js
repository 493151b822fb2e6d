/* The phases at a glance. */

const allPhases = () => ['all', ...report.phases.keys()];
const phaseName = phase => phase === 'all' ? 'Whole run' : report.phases[phase];

function phaseLink(phase) {
	return element('button.plain.link', {
		title: 'Zoom the charts to this phase',
		onclick: () => {
			zoomToPhase(phase);
			byId('charts').scrollIntoView();
		},
	}, swatch(phase === 'all' ? 'transparent' : phaseColour(phase)), phaseName(phase));
}

function lengthBar(length, longest, colour) {
	return element('span.bar-room', element('span.bar',
		{style: `width: ${Math.min(length / longest, 1) * 100}%; background: ${colour}`}));
}

/* The headings and the cells for one quantity on every side, with each one's change from A. */
function comparedHeadings(name) {
	return report.sides.flatMap(side => [lettered(side, name), ...side.index ? ['Change'] : []]);
}

function comparedCells(values, show) {
	return report.sides.flatMap(({index}) => [show(values[index] ?? NaN, index),
		...index ? [showChange(values[0], values[index])] : []]);
}

function singlePhases() {
	const side = report.sides[0];
	const shown = firstCharts().slice(0, -1).slice(0, 5).map(chart =>
		chart.columns.reduce((a, b) => weight(b) > weight(a) ? b : a).sample);

	return [table(['<Phase', 'Begins', 'Duration', '<', ...shown.map(series => series.column.name)],
		allPhases().map(phase => {
			const {begin, length, times, span} = phaseExtent(side, phase);

			return [
				[phaseLink(phase), element('span.soft', ' ', [times > 1 && `× ${times}`,
					span?.never_ended && 'never ended', times === 1 && span && showFields(span)]
					.filter(Boolean).join(', '))],
				span ? rounded(begin, Math.abs(begin) < 100 ? 3 : 6) + ' s' : '',
				showDuration(length),
				lengthBar(length, side.last - side.first, phaseColour(span ? phase : -1)),
				...shown.map(series => showNumber(series.stats[phase]?.mean)),
			];
		})),
	hint('The columns are means. A row belongs to the phase that covers most of its window, and ' +
		'to the phases around that one.')];
}

function comparedPhases() {
	const longest = Math.max(...report.sides.map(side => side.last - side.first));

	return [table(['<Phase', ...comparedHeadings('duration'), '<', '<Differs most'],
		allPhases().map(phase => {
			const lengths = report.sides.map(side => phaseExtent(side, phase)?.length);
			const most = rankedColumns(phase).find(column => difference(column, phase) >= 1);

			return [
				phaseLink(phase),
				...comparedCells(lengths, showDuration),
				lengths.map((length, side) => element('div', {style: 'line-height: 10px'},
					lengthBar(length ?? 0, longest, COLOURS[side % COLOURS.length]))),
				most ? [columnLink(most), ' ', showChange(level(most.series[0], phase),
					level(most.series[farthestSide(most, phase)], phase))] : '',
			];
		})),
	hint('Phases are matched by name. The last column is the one whose mean moved furthest for ' +
		'its spread, if any moved by more than that.')];
}

function showPhases() {
	byId('phases').hidden = !report.phases.length;
	byId('phases').append(...report.isCompared ? comparedPhases() : singlePhases());
}
