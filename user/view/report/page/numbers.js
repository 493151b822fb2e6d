/* Numbers as people read them. What is not known is a dash. */

const WHOLE = new Intl.NumberFormat('en-US', {maximumFractionDigits: 0});
const EXACT = new Intl.NumberFormat('en-US', {maximumSignificantDigits: 15});
const DECIMAL = ['', 'k', 'M', 'G', 'T'], BINARY = ['', 'Ki', 'Mi', 'Gi', 'Ti'];

const rounded = (value, digits) => String(Number(value.toPrecision(digits)));
const counted = (count, noun) => `${WHOLE.format(count)} ${noun}${count === 1 ? '' : 's'}`;
const showUnit = unit => unit.replace(/^u(?=[sWJ]\b)/, 'µ');
const withUnit = (text, unit) => text === '–' ? text :
	text + (/^([%/]|$)/.test(unit) ? '' : ' ') + showUnit(unit);

/* Returns the value in the largest of the prefixes that it reaches, and that prefix. */
function scaled(value, step, prefixes) {
	const power = Math.max(prefixes.findLastIndex((_, i) => Math.abs(value) >= step ** i), 0);

	return [value / step ** power, prefixes[power]];
}

/* For an axis. */
function showShort(value, digits, isBinary = false) {
	const [size, prefix] = isBinary ? scaled(value, 1024, BINARY) : scaled(value, 1000, DECIMAL);

	return rounded(size, digits) + prefix;
}

/* Every digit before the point is kept. */
function showNumber(value, digits = 6) {
	if (!Number.isFinite(value))
		return '–';
	if (Math.abs(value) >= 1e15 || (value !== 0 && Math.abs(value) < 1e-6))
		return value.toExponential(digits - 1);
	return Math.abs(value) >= 10 ** (digits - 1) ? WHOLE.format(value) :
		EXACT.format(value.toPrecision(digits));
}

function showDuration(seconds) {
	const size = Math.abs(seconds), whole = Math.round(size);

	if (!Number.isFinite(seconds))
		return '–';
	if (size > 0 && size < 0.0009995)
		return rounded(seconds * 1e6, 3) + ' µs';
	if (size > 0 && size < 0.9995)
		return rounded(seconds * 1e3, 3) + ' ms';
	if (size < 600)
		return rounded(seconds, 3) + ' s';
	return (seconds < 0 ? '-' : '') + (whole < 3600 ?
		`${Math.floor(whole / 60)} min ${whole % 60} s` :
		`${Math.floor(whole / 3600)} h ${Math.floor(whole % 3600 / 60)} min`);
}

/* Rounded as the terminal's summary rounds it: 2.86 MiB/s, 93%, 1 h 20 min. */
function showQuantity(value, unit = '') {
	const [, letter, rate] = unit.match(/^([kKMGT]?)i?B(\/s|)$/) ?? [];

	if (!Number.isFinite(value) || unit === 's')
		return showDuration(value);
	if (rate === undefined && unit !== 'J')
		return withUnit(showNumber(value, 3), unit);
	/* Tools that write kB mean 1024 bytes. */
	const [size, prefix] = unit === 'J' ? scaled(value, 1000, DECIMAL) :
		scaled(value * 1024 ** ' KMGT'.indexOf(letter.toUpperCase()), 1024, BINARY);

	return `${showNumber(size, 3)} ${prefix}${unit === 'J' ? 'J' : 'B' + rate}`;
}

/* With all the digits that matter, but never a raw count of bytes. */
const isBytes = unit => /^[kKMGT]?i?B(\/s)?$/.test(unit);
const showExact = (value, unit) => isBytes(unit) ? showQuantity(value, unit) : withUnit(showNumber(value), unit);
const showSigned = (amount, unit = 's') => (amount < 0 ? '−' : '+') + showQuantity(Math.abs(amount), unit);
const showNs = nanoseconds => showDuration((nanoseconds ?? NaN) / 1e9);
const showDate = ms => new Date(ms).toISOString().slice(0, 19).replace('T', ' ') + ' UTC';

/* Never rounded up to 100%, which would hide a loss. */
const showShare = (part, whole) => whole > 0 ? Math.floor(part / whole * 1000) / 10 + '%' : '–';

/* Of a fraction: +30.0% for 0.3. A rise from zero has none. */
function showChange(change) {
	const size = Math.abs(change * 100);

	if (change === null)
		return 'from 0';
	return size < 0.05 ? '0%' : (change > 0 ? '+' : '−') +
		(size < 100 ? size.toFixed(1) : WHOLE.format(size)) + '%';
}

/* A sum that lacks a sample must never pass for a whole one. */
function atLeast(text, isPartial) {
	return isPartial && text !== '–' ?
		element('span.bad', {title: 'Incomplete: some samples are missing'}, '≥ ' + text) : text;
}

/* Round numbers from `least` to `most`, about `count` of them. */
function roundSteps(least, most, count) {
	const wanted = (most - least) / count, decade = 10 ** Math.floor(Math.log10(wanted));
	const step = decade * [1, 2, 5, 10].find(each => each * decade >= wanted);
	const first = Math.ceil(least / step);

	return Array.from({length: Math.floor(most / step) - first + 1}, (_, i) => (first + i) * step);
}
