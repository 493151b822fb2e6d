# shellcheck shell=sh
# What a reader does with a report, and sees in it. Source it after lib.sh.

. "$ROOT/tests/e2e/browser.sh"
PATH=$BUILD/tools/bench:$PATH

# WebDriver's codes for keys.
# shellcheck disable=SC2034 # for the scripts that source this
TAB='\ue004' ENTER='\ue007' LEFT='\ue012' RIGHT='\ue014' UP='\ue013' DOWN='\ue015'

# visit FILE [#VIEW]
visit() {
	browser_open "$@" >/dev/null
	same "$(browser_errors)" ''
}

# show ARGUMENT...: of lockstep report.
show() {
	lockstep report "$@" -o page.html
	visit page.html
}

# says SELECTOR PATTERN...: the element is visible and has the patterns. Leaves its text in the file `text`.
says() {
	page "{ const box = document.querySelector('$1'); return box.checkVisibility() ? box.innerText : ''; }" >text
	shift
	for pattern; do has "$pattern" text; done
}

# comes_to EXPRESSION VALUE: charts are drawn, and the address is written, a moment after an action.
comes_to() {
	same "$(page "{
		const read = () => { try { return String($1); } catch (error) { return error.message; } };
		for (let i = 0; i < 1000 && read() !== \`$2\`; i++)
			await new Promise(done => setTimeout(done, 10));
		return read();
	}")" "$2"
}

# pointer X Y [ACTION...]: moves the mouse to a place in the window, and goes on with the actions.
pointer() {
	actions="{\"type\": \"pointerMove\", \"duration\": 0, \"x\": $1, \"y\": $2}"
	shift 2
	for action; do
		case $action in
		down) actions=$actions', {"type": "pointerDown", "button": 0}' ;;
		up) actions=$actions', {"type": "pointerUp", "button": 0}' ;;
		*) actions="$actions, {\"type\": \"pointerMove\", \"duration\": 0, \"x\": ${action% *}, \"y\": ${action#* }}" ;;
		esac
	done
	browser_input "{\"type\": \"pointer\", \"id\": \"mouse\", \"actions\": [$actions]}"
}

# click SELECTOR [TEXT [ACTION...]]: the first such element that has the text.
click() {
	place=$(page "{
		const found = [...document.querySelectorAll('$1')].find(each => each.innerText.includes('${2:-}'));
		found.scrollIntoView({block: 'center'});
		const {x, y, width, height} = found.getBoundingClientRect();
		return Math.round(x + width / 2) + ' ' + Math.round(y + height / 2);
	}")
	shift $(($# < 2 ? $# : 2))
	pointer "${place% *}" "${place#* }" down up "$@"
}

# mouse X Y [TO_X]: moves to a place in the stack, and drags from there if told where to.
mouse() {
	place=$(page "{
		byId('charts').scrollIntoView();
		const box = byId('stack').getBoundingClientRect();
		return Math.round(box.left + 1 + LEFT + $1) + ' ' + Math.round(box.top + $2);
	}")
	x=${place% *} y=${place#* }
	if [ $# -eq 2 ]; then pointer "$x" "$y"; else pointer "$x" "$y" down "$((x + $3 - $1)) $y" up; fi
}

# keys TEXT: types it. It may include the key codes above.
keys() {
	browser_ask keys "$1" >/dev/null
}

# back_keys TEXT: types it with Shift held.
back_keys() {
	browser_input '{"type": "key", "id": "keys", "actions": [{"type": "keyDown", "value": "\ue008"}]}'
	keys "$1"
	browser_input '{"type": "key", "id": "keys", "actions": [{"type": "keyUp", "value": "\ue008"}]}'
}

# state_at TIME Y: the state whose colour the first timeline has there, with "pale" before a program's.
state_at() {
	page "{
		const [red, green, blue] = timelines[0].context.getImageData(toPixel($1), $2, 1, 1).data;
		const mixed = (state, share) => [1, 3, 5].map(at => [stateColour(state), 'line']
			.map(colour => parseInt(inTheme(colour).substr(at, 2), 16))).map(([a, b]) => a * share + b * (1 - share));
		const is = share => [...timelines[0].tasks.words.keys()].find(state =>
			mixed(state, share).every((part, i) => Math.abs(part - [red, green, blue][i]) < 3));
		return is(1) ?? (is(0.4) ? 'pale ' + is(0.4) : 'none');
	}"
}

# choose ID TEXT: an option of a list.
choose() {
	page "{
		const list = byId('$1');
		list.value = [...list.options].find(option => option.text === '$2').value;
		list.dispatchEvent(new Event('change', {bubbles: true}));
	}" >/dev/null
}

# fill ID TEXT: replaces what a search box holds.
fill() {
	page "{ Object.assign(byId('$1'), {value: '$2'}).focus(); byId('$1').dispatchEvent(new Event('input', {bubbles: true})); }" \
		>/dev/null
}

# add_chart WORDS: adds the first column that the search finds.
add_chart() {
	fill search "$1"
	keys "$ENTER"
	comes_to 'Boolean(charts[0].paint)' true
}
