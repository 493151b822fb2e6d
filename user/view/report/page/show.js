/* Elements, canvases, and numbers as people read them. Text is only ever set as text. */

const COLOURS = ['#2563c9', '#e0730b', '#1c9a62', '#9450c8', '#0e9db5', '#c8428c', '#8a7a12',
	'#5d6878'];
const PHASE_COLOURS = ['#5b8def', '#f0a23b', '#4db885', '#b07be0', '#45b8cc', '#e87fae', '#b8ad45'];
const INK = '#1c2430', SOFT = '#5d6878', LINE = '#e1e5eb', BAD = '#cf2f35';

const byId = id => document.getElementById(id);

/* element('td.text', {title}, child...): the properties may be left out. */
function element(kind, ...children) {
	const [tag, ...classes] = kind.split('.');
	const made = document.createElement(tag);

	if (children[0]?.constructor === Object)
		Object.assign(made, children.shift());
	made.classList.add(...classes);
	made.append(...children.flat(2).filter(child => child || child === 0));
	return made;
}

const swatch = colour => element('span.swatch', {style: `background: ${colour}`});
const hint = text => element('p.hint', text);
const phaseColour = phase => phase < 0 ? '#9aa3b0' : PHASE_COLOURS[phase % PHASE_COLOURS.length];

/* A heading that starts with < is for a column of text. */
function table(headings, rows) {
	const cell = (tag, content, i) => element(headings[i][0] === '<' ? tag + '.text' : tag, content);

	return element('div.card.scroll', element('table',
		element('thead', element('tr',
			headings.map((heading, i) => cell('th', heading.replace(/^</, ''), i)))),
		element('tbody', rows.map(row => element('tr',
			row.map((content, i) => cell('td', content, i)))))));
}

/* Sizes a canvas to its place on the page, clears it, and returns its context. */
function prepareCanvas(canvas, height) {
	const context = canvas.getContext('2d');

	canvas.style.height = height + 'px';
	canvas.width = canvas.clientWidth * devicePixelRatio;
	canvas.height = height * devicePixelRatio;
	context.scale(devicePixelRatio, devicePixelRatio);
	context.font = '11.5px ' + getComputedStyle(document.body).fontFamily;
	context.textBaseline = 'middle';
	return context;
}

function fitText(context, text, width) {
	let length = Math.min(text.length, Math.floor(width / 3));

	if (context.measureText(text).width <= width)
		return text;
	while (length > 1 && context.measureText(text.slice(0, length) + '…').width > width)
		length--;
	return length > 1 ? text.slice(0, length) + '…' : '';
}

const WHOLE = new Intl.NumberFormat('en-US', {maximumFractionDigits: 0});
const EXACT = new Intl.NumberFormat('en-US', {maximumSignificantDigits: 15});
const rounded = (value, digits) => String(Number(value.toPrecision(digits)));
const counted = (count, noun) => `${WHOLE.format(count)} ${noun}${count === 1 ? '' : 's'}`;

function showShort(value, digits = 4) {
	const [size, suffix] = [[1e12, 'T'], [1e9, 'G'], [1e6, 'M'], [1e3, 'k']]
		.find(([least]) => Math.abs(value) >= least) ?? [1, ''];

	return rounded(value / size, digits) + suffix;
}

function showNumber(value) {
	if (!Number.isFinite(value))
		return '–';
	if (Math.abs(value) >= 1e7)
		return showShort(value);
	return Math.abs(value) >= 1000 ? WHOLE.format(value) : rounded(value, Math.abs(value) < 10 ? 3 : 4);
}

function showDuration(seconds) {
	const size = Math.abs(seconds), whole = Math.round(size);

	if (!Number.isFinite(seconds))
		return '–';
	if (size < 0.0009995)
		return rounded(seconds * 1e6, 3) + ' µs';
	if (size < 0.9995)
		return rounded(seconds * 1e3, 3) + ' ms';
	if (size < 120)
		return rounded(seconds, size < 100 ? 3 : 4) + ' s';
	return (seconds < 0 ? '-' : '') + (whole < 3600 ?
		`${Math.floor(whole / 60)} min ${whole % 60} s` :
		`${Math.floor(whole / 3600)} h ${Math.floor(whole % 3600 / 60)} min`);
}

const showNs = nanoseconds => showDuration((nanoseconds ?? NaN) / 1e9);
const showUnit = unit => unit.replace(/^u(?=[sWJ]\b)/, 'µ');
const showDate = ms => new Date(ms).toISOString().slice(0, 19).replace('T', ' ') + ' UTC';

function showJoules(joules) {
	if (!Number.isFinite(joules))
		return '–';
	return showShort(joules).replace(/[kMGT]?$/, prefix => ` ${prefix}J`);
}

/* Never rounded up to 100%, which would hide a loss. */
const showShare = (part, whole) => whole > 0 ? Math.floor(part / whole * 1000) / 10 + '%' : '–';

function showChange(before, after) {
	const percent = (after - before) / Math.abs(before) * 100;

	if (!Number.isFinite(before) || !Number.isFinite(after))
		return '–';
	if (before === after || Math.abs(percent) < 0.05)
		return element('span.soft', '0%');
	return element(after > before ? 'span.up' : 'span.down', before === 0 ? 'from 0' :
		(percent > 0 ? '+' : '−') + (Math.abs(percent) < 100 ? Math.abs(percent).toFixed(1) :
			WHOLE.format(Math.abs(percent))) + '%');
}

/* Every word must occur in the name, in any case; * stands for any text. */
function matcher(query) {
	const words = query.toLowerCase().split(/\s+/).filter(Boolean).map(word => word.split('*'));

	return name => words.every(parts => {
		let at = 0;

		return parts.every(part => {
			const found = name.toLowerCase().indexOf(part, at);

			at = found + part.length;
			return found >= 0;
		});
	});
}
