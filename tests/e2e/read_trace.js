/* usage: node read_trace.js TRACEVIEWER FILE. Prints, in JSON, what Trace-Viewer makes of a trace. */
'use strict';
const fs = require('fs');
const [home, file] = process.argv.slice(2);

/* Its own entry point asks a Python 2 script for these paths. */
require(`${home}/catapult_build/node_bootstrap.js`);
HTMLImportsLoader.addArrayToSourcePath([`${home}/tracing`,
	...['gl-matrix/dist', 'jszip', 'd3', 'components'].map(part => `${home}/tracing/third_party/${part}`)]);
for (const part of ['importer/import', 'model/model', 'extras/importer/trace_event_importer'])
	HTMLImportsLoader.loadHTML(`/tracing/${part}.html`);

const model = new tr.Model(), options = new tr.importer.ImportOptions();
const us = ms => Math.round(ms * 1000);

options.shiftWorldToZero = false;
new tr.importer.Import(model, options).importTraces([fs.readFileSync(file, 'utf8')]);
console.log(JSON.stringify({
	warnings: model.importWarnings,
	processes: model.getAllProcesses().map(host => ({
		name: host.name,
		counters: Object.fromEntries(Object.values(host.counters).map(counter => [counter.name,
			counter.series[0].samples.map(sample => [us(sample.timestamp), sample.value])])),
		threads: Object.fromEntries(Object.values(host.threads).map(thread => [thread.name,
			thread.sliceGroup.slices.map(slice =>
				({name: slice.title, begin: us(slice.start), length: us(slice.duration), args: slice.args}))])),
	})),
}));
