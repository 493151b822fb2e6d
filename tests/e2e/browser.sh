# shellcheck shell=sh
# Drives a headless browser over WebDriver. Call browser_start for Chromium or firefox_start, and
# browser_stop at the end. ROOT is the repository.

# browser_ask METHOD PATH [JSON]: prints the answer's value, or fails with its error.
browser_ask() {
	/usr/bin/python3 -I -S -X utf8 "$ROOT/tests/e2e/webdriver.py" "$BROWSER" "$@"
}

browser_start() {
	BROWSER_HOME=$(mktemp -d)
	: >"$BROWSER_HOME/log"
	HOME=$BROWSER_HOME chromedriver --port=0 >"$BROWSER_HOME/log" 2>&1 3>&- &
	BROWSER_PID=$!
	until port=$(sed -n 's/.*started successfully on port \([0-9]*\).*/\1/p' "$BROWSER_HOME/log") &&
		[ -n "$port" ]; do
		kill -0 $BROWSER_PID || return 1
		sleep 0.05
	done
	BROWSER=$port/session
	BROWSER=$BROWSER/$(browser_ask POST '' "$(jq -n --arg home "$BROWSER_HOME" --arg uid "$(id -u)" '
		{capabilities: {alwaysMatch: {"goog:loggingPrefs": {browser: "SEVERE"},
		 timeouts: {script: 90000}, "goog:chromeOptions": {args: (
			["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
			 "--disable-background-networking", "--disable-component-update",
			 "--host-resolver-rules=MAP * ~NOTFOUND", "--window-size=1280,1000",
			 "--user-data-dir=\($home)/profile"] +
			if $uid == "0" then ["--no-sandbox"] else [] end)}}}}')" | jq -er .sessionId)
}

# It can open pages, run scripts and take input. BROWSER is then Marionette's port.
firefox_start() {
	BROWSER_HOME=$(mktemp -d)
	printf 'user_pref("%s", %s);\n' marionette.port 0 network.dns.disabled true \
		network.connectivity-service.enabled false dom.ipc.processPrelaunch.enabled false \
		>"$BROWSER_HOME/user.js"
	HOME=$BROWSER_HOME firefox-esr --headless --marionette --no-remote --profile "$BROWSER_HOME" \
		--window-size 1280,1000 about:blank >"$BROWSER_HOME/log" 2>&1 3>&- &
	BROWSER_PID=$!
	until [ -s "$BROWSER_HOME/MarionetteActivePort" ]; do
		kill -0 $BROWSER_PID || return 1
		sleep 0.05
	done
	BROWSER=$(cat "$BROWSER_HOME/MarionetteActivePort")
}

browser_stop() {
	[ -n "${BROWSER_PID:-}" ] || return 0
	case $BROWSER in */*) browser_ask DELETE '' >/dev/null || true ;; esac
	kill "$BROWSER_PID"
	wait "$BROWSER_PID" 2>/dev/null || true
	BROWSER_PID=
	rm -rf "$BROWSER_HOME"
}

# page EXPRESSION: prints its value in the page. It may use await.
page() {
	browser_ask page "$1"
}

# browser_go FILE [#VIEW]: as if the address were pasted into the open tab.
browser_go() {
	browser_ask POST /url "{\"url\": \"file://$(realpath "$1")${2:-}\"}" >/dev/null
}

# browser_open FILE [#VIEW]: prints the milliseconds until the report was drawn.
browser_open() {
	browser_ask POST /url '{"url": "about:blank"}' >/dev/null
	browser_go "$@"
	page '{
		const state = document.body.dataset;
		while (!state.ready && !state.error)
			await new Promise(done => setTimeout(done, 20));
		if (state.error)
			throw new Error(state.error);
		return state.ready;
	}'
}

# What the page has logged since the last call: exceptions, and loads that were refused.
browser_errors() {
	browser_ask POST /se/log '{"type": "browser"}' | sed '/^\[\]$/d'
}

# browser_input JSON: WebDriver's actions of one input source.
browser_input() {
	browser_ask POST /actions "{\"actions\": [$1]}" >/dev/null
}

# browser_devtools COMMAND JSON: only for Chromium.
browser_devtools() {
	browser_ask POST /goog/cdp/execute "{\"cmd\": \"$1\", \"params\": $2}"
}

# browser_look WIDTH light|dark
browser_look() {
	browser_devtools Emulation.setDeviceMetricsOverride \
		"{\"width\": $1, \"height\": 900, \"deviceScaleFactor\": 1, \"mobile\": false}" >/dev/null
	browser_devtools Emulation.setEmulatedMedia \
		"{\"features\": [{\"name\": \"prefers-color-scheme\", \"value\": \"$2\"}]}" >/dev/null
}

# browser_shot FILE.png [HEIGHT [TOP]]
browser_shot() {
	browser_devtools Page.captureScreenshot "{
		\"captureBeyondViewport\": true, \"clip\": {\"x\": 0, \"y\": ${3:-0}, \"scale\": 1,
		\"width\": $(page innerWidth),
		\"height\": ${2:-$(page document.body.scrollHeight)}}}" | jq -r .data | base64 -d >"$1"
}
