# shellcheck shell=sh
# Drives headless Chromium over WebDriver. Call browser_start, and browser_stop at the end.

# browser_ask METHOD PATH [JSON]: prints the answer's value, or fails with its error.
browser_ask() {
	curl -sS --noproxy '*' --max-time 100 -X "$1" ${3:+--data-binary "$3"} "$BROWSER$2" |
		jq -cr '.value | if type == "object" and .error and .stacktrace then error(.message) else . end'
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
	BROWSER=http://127.0.0.1:$port/session
	BROWSER=$BROWSER/$(browser_ask POST '' "$(jq -n --arg home "$BROWSER_HOME" --arg uid "$(id -u)" '
		{capabilities: {alwaysMatch: {"goog:loggingPrefs": {browser: "SEVERE"},
		 timeouts: {script: 90000}, "goog:chromeOptions": {args: (
			["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
			 "--disable-background-networking", "--disable-component-update",
			 "--host-resolver-rules=MAP * ~NOTFOUND", "--window-size=1280,1000",
			 "--user-data-dir=\($home)/profile"] +
			if $uid == "0" then ["--no-sandbox"] else [] end)}}}}')" | jq -er .sessionId)
}

browser_stop() {
	[ -n "${BROWSER_PID:-}" ] || return 0
	browser_ask DELETE '' >/dev/null || true
	kill "$BROWSER_PID"
	wait "$BROWSER_PID" 2>/dev/null || true
	BROWSER_PID=
	rm -rf "$BROWSER_HOME"
}

# page EXPRESSION: prints its value in the page. It may use await.
page() {
	browser_ask POST /execute/sync \
		"$(jq -n --arg code "$1" '{script: "return (async () => \($code))()", args: []}')"
}

# browser_open FILE: prints the milliseconds until the report was drawn.
browser_open() {
	browser_ask POST /url '{"url": "about:blank"}' >/dev/null
	browser_ask POST /url "$(jq -n --arg url "file://$(realpath "$1")" '{url: $url}')" >/dev/null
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
	browser_ask POST /se/log '{"type": "browser"}' | jq -r '.[].message'
}

# browser_input JSON: WebDriver's actions of one input source.
browser_input() {
	browser_ask POST /actions "{\"actions\": [$1]}" >/dev/null
}

# browser_shot FILE.png [HEIGHT]
browser_shot() {
	browser_ask POST /goog/cdp/execute "{\"cmd\": \"Page.captureScreenshot\", \"params\": {
		\"captureBeyondViewport\": true, \"clip\": {\"x\": 0, \"y\": 0, \"scale\": 1,
		\"width\": $(page document.documentElement.clientWidth),
		\"height\": ${2:-$(page document.body.scrollHeight)}}}}" | jq -r .data | base64 -d >"$1"
}
