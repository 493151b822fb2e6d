/* Elements, colours and canvases. Text is only ever set as text. */

const SERIES_COLOURS = 8, PHASE_COLOURS = 7;

const byId = id => document.getElementById(id);

/* element('td#id.text', {title}, child...): the properties may be left out. */
function element(kind, ...children) {
	const [head, ...classes] = kind.split('.'), [tag, id] = head.split('#');
	const made = Object.assign(document.createElement(tag), id && {id});

	if (children[0]?.constructor === Object)
		Object.assign(made, children.shift());
	made.classList.add(...classes);
	made.append(...children.flat(Infinity).filter(child => child || child === 0));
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

/* For the keyboard to go on from there, and for its user to see where that is. Back returns. */
function goTo(target, top = target) {
	top.scrollIntoView();
	target.focus({preventScroll: true});
	notePlace();
	rememberView(true);
}

/* A handler that calls the action which has the key's name. */
const onKeys = actions => event => {
	if (!actions[event.key] || event.ctrlKey || event.metaKey || event.altKey)
		return;
	event.preventDefault();
	actions[event.key]();
};

/* The buttons of a plot are one stop for Tab, and the arrow keys go through them. The output tells their titles. */
function roving(box, output) {
	const buttons = [...box.querySelectorAll('button')];
	const step = by => () => buttons[buttons.indexOf(document.activeElement) + by]?.focus();

	buttons.forEach((button, i) => {
		button.tabIndex = i ? -1 : 0;
		button.onfocus = button.onmouseenter = () => output.value = button.title;
	});
	output.value = '';
	box.onkeydown = onKeys({ArrowRight: step(1), ArrowDown: step(1), ArrowLeft: step(-1), ArrowUp: step(-1)});
}

/* A message that stays in sight until the time is changed, or it is clicked. */
function tell(text) {
	Object.assign(byId('message'), {hidden: !text, textContent: text, onclick: () => tell('')});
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

/* For a plot outside the stack: it is painted again when the width or the theme changes. */
function keepPainted(canvas, paint) {
	canvas.repaint = paint;
	paint();
}

/* Long labels lose the start that they all have, since their ends are what tells them apart. */
function shortLabels(labels) {
	let shared = labels[0] ?? '';

	while (!labels.every(label => label.startsWith(shared)))
		shared = shared.slice(0, -1);
	shared = shared.replace(/[a-z]{0,5}[^a-z]*$/i, '');
	return labels.map(label => labels.length > 1 && shared.length > 2 ? '…' + label.slice(shared.length) : label);
}

/* A number at the end is kept, if it can be. */
function fitLabel(context, text, width) {
	const [end] = text.match(/\d{0,6}$/), room = width - context.measureText(end).width;

	return fitText(context, text.slice(0, text.length - end.length), room).replace(/….*…/, '…') + end;
}

function fitText(context, text, width) {
	let length = Math.min(text.length, Math.floor(width / 3));

	if (context.measureText(text).width <= width)
		return text;
	while (length > 1 && context.measureText(text.slice(0, length) + '…').width > width)
		length--;
	return length > 1 ? text.slice(0, length) + '…' : '';
}
