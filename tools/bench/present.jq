# The benchmark's measurements as figures, text and plots.

def units: {
	skew: "skew, us", timestamp: "timestamp error, us", disagreement: "difference between the counts, %",
	policy: "skew by policy, us", holds: "barriers with a hold, %", cpu: "lockstep's CPU, % of one",
	memory: "lockstep's resident memory, MiB", bystander: "time for another process, ns",
	slowdown: "CPU time taken from a workload, %", calls: "slowdown of others' system calls, %",
	witness: "time added to a call, ns", span: "span of the reading, us", written: "last write after the barrier, us",
	writes: "skew of first writes, us", claim: "lockstep's skew off the witness's at each barrier, us",
	summary: "run.json's median skew off the witness's, us", unlocked: "rounds that did not lock, 1 each",
	unequal: "rows of a round with different counts", distinct: "different sets of numbers in a row",
	queue: "vmstat.r", start: "until the workload starts, s", command: "time of a command, s",
	energy: "error of the energy, %", wakes: "lockstep's wake-ups a second",
	share: "lockstep's memory with each page counted once (PSS), MiB"
};

# One entry for each contender in each case and condition, in the order in which they first ran.
def pooled:
	[to_entries[] | .value + {order: .key}]
	| group_by([.part, .case, .condition, .contender])
	| map(.[0] + {
		values: (map(.values[]) | sort), errors: (map(.errors[]?) | sort),
		missed: (map(.missed // 0) | add), lock: (map(.lock // empty) | max), rounds: length
	})
	| map(select(.values | length > 0))
	| group_by([.part, .case, .condition]) | map(sort_by(.order)) | sort_by(.[0].order) | flatten;

def percentile($p): .[((length * $p / 100) | ceil) - 1];
def spread: {p50: percentile(50), p90: percentile(90), p99: percentile(99), max: last, n: length};

def figures:
	{part, case, condition, contender, rounds, missed, unit: units[.part]} + (.values | spread)
	+ if .errors == [] then {} else {from_barrier: (.errors | spread), periods_to_lock: .lock} end;

def short: if . == null then "-" elif fabs >= 100 then round else (. * 1000 | round / 1000) as $fine
	| if fabs >= 1 then . * 10 | round / 10 else $fine end end | tostring;
def right($width): (" " * ($width - length) // "") + .;
def left($width): . + (" " * ($width - length) // "");

def summary:
	"\(.cpu), \(.cpus) CPUs, Linux \(.kernel)",
	(.results | foreach .[] as $row ({}; {before: .title, title: "\($row.unit): \($row.case), \($row.condition)"};
		(select(.title != .before) | "\n\(.title)\n" + ("" | left(36))
			+ (["p50", "p90", "p99", "max", "n"] + if $row.from_barrier then ["missed", "off p50", "off p99", "lock"] else [] end
				| map(right(9)) | add)),
		($row | ("  " + .contender | left(36))
			+ ([.p50, .p90, .p99, .max, .n] + if .from_barrier then [.missed, .from_barrier.p50, .from_barrier.p99, .periods_to_lock] else [] end
				| map(short | right(9)) | add))));

def colours: ["#222222", "#999999", "#a6761d", "#0072b2", "#56b4e9", "#009e73", "#66c2a5", "#d55e00", "#e69f00", "#cc79a7", "#7570b3"];

# From 1 us to 1 s.
def x: 50 + ([[., 1] | max, 1e6] | min | log10) * 80 | round;
def y: 250 - . * 210 | round;

def curve($index):
	(.values | length) as $n
	| ([range(0; $n) as $i | (.values[$i] | x) as $x | "\($x),\($i / $n | y) \($x),\(($i + 1) / $n | y)"] | join(" ")) as $points
	| colours[$index % (colours | length)] as $colour
	| "<polyline fill='none' stroke-width='2' stroke='\($colour)' points='\($points)'/>"
	+ "<text x='545' y='\(50 + 18 * $index)' fill='\($colour)'>\(.contender | @html)</text>";

def plot:
	"<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 680 295' width='680' font-family='sans-serif' font-size='13'>"
	+ "<rect width='680' height='295' fill='white'/>"
	+ "<text x='50' y='22' font-weight='bold'>\(.[0].case | @html), \(.[0].condition)</text>"
	+ ([["1 µs", "10 µs", "100 µs", "1 ms", "10 ms", "100 ms", "1 s"] | to_entries[] | (50 + 80 * .key) as $x
		| "<path d='M\($x) 40V250' stroke='#ddd'/><text x='\($x)' y='266' text-anchor='middle'>\(.value)</text>"] | add)
	+ ([0, 0.5, 0.9, 1] | map("<path d='M50 \(y)H530' stroke='#ddd'/><text x='44' y='\(y + 4)' text-anchor='end'>\(. * 100)%</text>") | add)
	+ "<text x='290' y='286' text-anchor='middle'>share of samples with at most this \(if .[0].part == "skew" then "skew" else "timestamp error" end)</text>"
	+ ([to_entries[] | .key as $index | .value | curve($index)] | add) + "</svg>";

def plots:
	pooled | map(select(.part == "skew" or .part == "timestamp")) | group_by([.part, .case, .condition])[]
	| sort_by(.order) | {name: ("\(.[0].part) \(.[0].case) \(.[0].condition)" | gsub("[^a-z0-9]+"; "-")), svg: plot};
