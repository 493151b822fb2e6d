/* Elements, colours and canvases. Text is only ever set as text. */

const SERIES_COLOURS = 8, PHASE_COLOURS = 7;

const byId = id => document.getElementById(id);

/* element('td.text', {title}, child...): the properties may be left out. */
function element(kind, ...children) {
	const [tag, ...classes] = kind.split('.');
	const made = document.createElement(tag);

	if (children[0]?.constructor === Object)
		Object.assign(made, children.shift());
	made.classList.add(...classes);
	made.append(...children.flat(3).filter(child => child || child === 0));
	return made;
}

const hint = text => element('p.hint', text);
const soft = (...children) => element('span.soft', ...children);
const link = (text, title, onclick) => element('button.plain.link', {title, onclick}, text);
const joined = (parts, separator) => parts.filter(Boolean).join(separator);
const capitalised = text => text.replace(/^./, letter => letter.toUpperCase());

/* The first few, and the others behind a line that opens them. */
function firstFew(items, most) {
	return items.length <= most + 1 ? items : [items.slice(0, most),
		element('details', element('summary', `and ${items.length - most} more`), items.slice(most))];
}

/* For the keyboard to go on from there, and for its user to see where that is. */
function goTo(target, top = target) {
	top.scrollIntoView();
	target.focus({preventScroll: true});
}

/* A colour is the name of a variable in report.css, which has a value for each theme. */
const inTheme = colour => getComputedStyle(document.body).getPropertyValue('--' + colour).trim();
const seriesColour = index => `series-${index % SERIES_COLOURS}`;
const swatch = colour => element('span.swatch', {style: `background: var(--${colour})`});

/* Where runs are compared, a colour means a run, and so the phases have none. */
const phaseColour = phase => phase >= 0 && !report.isCompared ? `phase-${phase % PHASE_COLOURS}` : 'grey';

function bar(share, colour) {
	return element('span.bar-room', share > 0 && element('span.bar',
		{style: `width: ${Math.min(share, 1) * 100}%; background: var(--${colour})`}));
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
	context.fillStyle = inTheme('soft');
	return context;
}

/* For a canvas outside the stack: it is painted again when the width or the theme changes. */
function keepPainted(canvas, paint) {
	canvas.repaint = paint;
	paint();
}

function fitText(context, text, width) {
	let length = Math.min(text.length, Math.floor(width / 3));

	if (context.measureText(text).width <= width)
		return text;
	while (length > 1 && context.measureText(text.slice(0, length) + '…').width > width)
		length--;
	return length > 1 ? text.slice(0, length) + '…' : '';
}
