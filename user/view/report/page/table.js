/* Tables that a click on a heading sorts. */

const ROWS_AT_A_TIME = 200;

const inNaturalOrder = new Intl.Collator('en', {numeric: true}).compare;

/* Text goes from A and numbers from the largest, unless `sign` is -1. What is unknown comes last. */
function sortedBy(items, key, sign) {
	const isKnown = value => typeof value === 'string' || Number.isFinite(value);

	return items.map(item => [key(item), item]).sort(([a], [b]) => isKnown(b) - isKnown(a) ||
		(isKnown(a) && sign * (typeof a === 'string' ? inNaturalOrder(a, b) : b - a)))
		.map(([, item]) => item);
}

function sortingHeading([title, key], resort) {
	const isText = title[0] === '<', text = title.replace(/^</, '');
	const heading = element(isText ? 'th.text' : 'th', {scope: 'col'});
	const onclick = () => {
		const [first, second] = isText ? ['ascending', 'descending'] : ['descending', 'ascending'];
		const order = heading.getAttribute('aria-sort') === first ? second : first;

		[...heading.parentNode.children].forEach(each => each.removeAttribute('aria-sort'));
		heading.setAttribute('aria-sort', order);
		resort(key, order === first ? 1 : -1);
	};

	heading.append(text && element('button.plain', {title: 'Sort by this', onclick}, text));
	return heading;
}

/*
 * A column is [heading, key, show], or false to leave it out. `key(item)` is what it is sorted by,
 * and `show(key, item)` its cell, if that is not the key. A heading that starts with < is of text.
 */
function table(someColumns, items, most = ROWS_AT_A_TIME) {
	const columns = someColumns.filter(Boolean), body = element('tbody');
	const more = element('button.more');
	const row = item => element('tr', columns.map(([title, key, show = value => value]) =>
		element(title[0] === '<' ? 'td.text' : 'td', show(key(item), item))));
	const fill = () => {
		body.replaceChildren(...items.slice(0, most).map(row));
		more.hidden = items.length <= most;
		more.textContent = `Show ${Math.min(items.length - most, ROWS_AT_A_TIME)} more`;
	};
	const resort = (key, sign) => {
		items = sortedBy(items, key, sign);
		fill();
	};

	more.onclick = () => {
		most += ROWS_AT_A_TIME;
		fill();
		Object.assign(body.children[most - ROWS_AT_A_TIME], {tabIndex: -1}).focus();
	};
	fill();
	return element('div', element('div.card.scroll', element('table', element('thead', element('tr',
		columns.map(column => sortingHeading(column, resort)))), body)), more);
}

/* Appends the controls to `place`, and below them what `make()` gives for their present values. */
function controlled(place, controls, make) {
	const box = element('div'), show = () => box.replaceChildren(element('div', make()));

	controls.forEach(control => control.addEventListener(control.options ? 'change' : 'input', show));
	place.append(element('div.tools', controls), box);
	show();
}

/* As if the reader had done it. A list that lacks the value goes back to its first. */
function setControl(control, value) {
	const before = control.value;

	control.value = value;
	if (control.selectedIndex < 0)
		control.value = control.dataset.first;
	if (control.value !== before)
		control.dispatchEvent(new Event(control.options ? 'change' : 'input'));
}

/* Options are [text, value]. With only one there is nothing to choose. The address keeps what is `kept`. */
function choice(id, label, options, first = 0) {
	const select = element('select.kept', {id, hidden: options.length < 2},
		options.map(([text, value], i) => new Option(text, value, false, i === first)));

	select.dataset.first = select.value;
	select.setAttribute('aria-label', label);
	return select;
}

function filterBox(id, placeholder) {
	const input = element('input.filter.kept', {id, type: 'search', placeholder});

	input.dataset.first = '';
	input.setAttribute('aria-label', placeholder);
	return input;
}

/* Every word must occur in the text, in any case; * stands for any text. */
function matcher(query) {
	const words = query.toLowerCase().split(/\s+/).filter(Boolean).map(word => word.split('*'));

	return text => words.every(parts => {
		let at = 0;

		return parts.every(part => {
			const found = text.toLowerCase().indexOf(part, at);

			at = found + part.length;
			return found >= 0;
		});
	});
}
