// The page of a matrix: the grid, and behind each cell its runs. The part of the address after '#' says what is shown.
add(document.head, 'style', data.style);

const brief = (value, unit) => scaled(Number(value.toPrecision(3)), unit);
const cellName = (cell) => `${cell.client}:${cell.server ?? '*'}`;
const sum = (counts) => Object.values(counts).reduce((a, b) => a + b, 0);
const wayName = (way, cell) => (cell.server === null ? {forward: 'sent', reverse: 'received'} : {forward: 'client → server', reverse: 'server → client'})[way];
const wayTone = (way) => tone(way === 'forward' ? 0 : 1);
const changeText = {better: '▲ better', worse: '▼ worse', new: 'new'};

// A row is its cells, and then a class for the last of them. The first `words` columns are not figures.
function addTable(parent, headings, words, rows) {
  const table = add(add(parent, 'div.scrolling'), 'table');
  const kind = (column) => (column < words || column === headings.length - 1 ? '.words' : '');
  const head = add(table, 'tr');
  headings.forEach((heading, column) => add(head, 'th' + kind(column), heading));
  for (const row of rows) {
    const line = add(table, 'tr');
    headings.forEach((_, column) => add(line, 'td' + kind(column), String(row[column] ?? '')));
    if (row[headings.length]) line.lastChild.classList.add(row[headings.length]);
  }
}

function addLink(parent, kind, target, ...content) {
  const link = add(parent, kind, ...content);
  link.href = target;
  return link;
}

const fileLink = (path) => path.split('/').map(encodeURIComponent).join('/');

function withInterval(mean, interval, unit) {
  if (mean === null) return '–';
  if (interval?.[0] === 0) return `${brief(mean, unit)} (0 to ${brief(interval[1], unit)})`;
  return brief(mean, unit) + (interval ? ` ± ${scaled(Number((interval[1] - mean).toPrecision(2)), unit)}` : '');
}

// A count or a rate is 0 wherever nothing happened.
function zeroFilled({points, step}) {
  const filled = [];
  points.forEach(([time, value], index) => {
    if (index > 0 && time - points[index - 1][0] > 1.5 * step) filled.push([points[index - 1][0] + step, 0], [time - step, 0]);
    filled.push([time, value]);
  });
  return filled;
}

const endOf = (run) => Math.max(run.seconds ?? 0, ...run.detail.curves.map((curve) => curve.points.at(-1)?.[0] ?? 0));

// The throughput of both ways, with a mark at the top wherever packets were dropped.
function addThumbnail(parent, run) {
  const draw = (within, tag, attributes) => {
    const element = within.appendChild(document.createElementNS('http://www.w3.org/2000/svg', tag));
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    return element;
  };
  const svg = draw(parent, 'svg', {viewBox: '0 0 100 30', preserveAspectRatio: 'none', role: 'img', 'aria-label': 'throughput and drops over time'});
  const of = (kind) => run.detail.curves.filter((curve) => curve.kind === kind);
  const top = Math.max(1, ...of('throughput').flatMap((curve) => curve.points.map((point) => point[1])));
  const x = (time) => (100 * Math.max(time, 0) / (endOf(run) || 1)).toFixed(1);
  for (const curve of of('throughput')) {
    const points = zeroFilled(curve);
    const outline = [[points[0][0], 0], ...points, [points.at(-1)[0], 0]];
    draw(svg, 'polygon', {points: outline.map(([time, value]) => `${x(time)},${(30 - 25 * value / top).toFixed(1)}`).join(' '), fill: wayTone(curve.name), opacity: 0.7});
  }
  draw(svg, 'path', {d: of('drops').flatMap((curve) => curve.points.map(([time]) => `M${x(time)} 0v3`)).join(''), stroke: '#cf222e', 'stroke-width': 0.8});
}

function addCell(parent, cell) {
  const link = addLink(parent, `a.cell.${cell.verdict}`, `#${data.cells.indexOf(cell)}`);
  link.title = `${cellName(cell)}: ${cell.reason ?? cell.verdict}`;
  const count = {pass: cell.passed, fail: cell.failed}[cell.verdict] ?? cell[cell.verdict];
  add(link, 'span.verdict', cell.verdict + (cell.run_count > 1 ? ` ${count}/${cell.run_count}` : ''));
  if (cell.seconds !== null) add(link, 'b', withInterval(cell.seconds, cell.time_ci95_s, 's'));
  if (cell.goodput_bps !== null) add(link, 'span', brief(cell.goodput_bps, 'bit/s'));
  if (cell.complete > 0 && cell.complete < cell.run_count) add(link, 'span.note', `of the ${cell.complete} complete`);
  const change = cell.baseline?.verdict;
  if (changeText[change]) add(link, `span.badge.${change === 'new' ? 'skipped' : change}`, changeText[change]).title = cell.baseline.reason;
  if (cell.runs[0].detail) addThumbnail(link, cell.runs[0]);
}

function addFindings(heading, items) {
  if (items.length === 0) return;
  add(main, 'h2', heading);
  const list = add(main, 'ul.findings');
  for (const [kind, label, cell, text] of items) {
    const item = add(list, 'li', add(list, `span.badge.${kind}`, label), ' ');
    if (cell) addLink(item, 'a', `#${data.cells.indexOf(cell)}`, cellName(cell));
    item.append(` ${text}`);
  }
}

function showGrid() {
  const title = add(main, 'h1', `${data.name} `);
  add(title, `span.badge.${data.verdict}`, data.interrupted ? 'interrupted' : data.verdict);
  const tally = [...groupBy(data.cells, (cell) => cell.verdict)].map(([verdict, cells]) => `${cells.length} ${verdict}`).join(', ');
  add(main, 'p', `Cells: ${tally}. Shape ${data.shape}, seed ${data.seed}${data.repeat > 1 ? ` and the ${data.repeat - 1} after it` : ''}, in ${brief(data.duration_s, 's')}.`,
      data.baseline === null ? '' : ` Compared with ${data.baseline}${data.baseline_note}.`);
  const names = data.conditions.map((condition) => condition.name);
  const columns = [...names, null].filter((name) => data.cells.some((cell) => cell.server === name));
  const table = add(add(main, 'div.wide'), 'table.grid');
  const head = add(table, 'tr');
  add(head, 'th.note', 'client \\ server');
  for (const name of columns) add(head, 'th', name ?? 'its peers');
  for (const [client, cells] of groupBy(data.cells, (cell) => cell.client)) {
    const row = add(table, 'tr');
    add(row, 'th', client);
    for (const server of columns) {
      const place = add(row, 'td');
      const cell = cells.find((each) => each.server === server);
      if (cell) addCell(place, cell);
    }
  }
  add(main, 'p.note', 'A cell has the time that the client took, and the goodput; ± is a 95% confidence interval. Its thumbnail is the throughput over time, ',
      'blue from the client and orange to it, with drops in red. Click a cell for more.');
  addFindings('What did not pass', data.cells.filter((cell) => ['fail', 'inconclusive'].includes(cell.verdict)).map((cell) => [cell.verdict, cell.verdict, cell, cell.reason]));
  addFindings('Against the baseline', data.cells.filter((cell) => ['better', 'worse'].includes(cell.baseline?.verdict))
      .map((cell) => [cell.baseline.verdict, changeText[cell.baseline.verdict], cell, cell.baseline.reason]));
  addFindings('Warnings', data.warnings.slice(0, 100).map((warning) => ['inconclusive', 'warning', null, warning]));
  add(main, 'h2', 'Conditions');
  addTable(main, ['name', 'egress', 'ingress', ''], 4, data.conditions.map(({name, egress, ingress, nat, host}) => [
    name, egress.yaml, ingress.yaml === egress.yaml ? 'the same' : ingress.yaml, host ? `the real host ${host}` : {true: 'NAT', closed: 'closed NAT'}[nat] ?? '']));
  const files = add(main, 'p', 'Beside this page: ');
  ['events.log', 'results.json', 'runs.csv', 'junit.xml'].forEach((name) => {
    addLink(files, 'a', name, name);
    files.append(' ');
  });
}

const charts = [];
Object.assign(Chart.defaults.plugins.legend.labels, {
  usePointStyle: true,
  generateLabels: (chart) => chart.data.datasets.map((set, index) => ({
    text: set.label, datasetIndex: index, hidden: !chart.isDatasetVisible(index), pointStyle: set.pointStyle, fontColor: Chart.defaults.color,
    strokeStyle: set.borderColor, fillStyle: set.borderColor, lineWidth: 2, lineDash: set.pointStyle === 'line' && set.borderDash.length > 0 ? [3, 2] : []})),
});

// Each is a title, a unit, and the kinds of curve that it has, with what to add to their labels.
const wireCharts = [
  ['Throughput', 'bit/s', {throughput: ''}],
  ['One-way delay and TCP\'s round trip', 's', {delay: ', one way', round_trip: ', round trip'}],
  ['Queue that a packet joined', 'B', {egress_queue: ', sender\'s egress', ingress_queue: ', receiver\'s ingress'}],
  ['TCP\'s bytes in flight', 'B', {in_flight: ''}],
  ['Drops and TCP\'s retransmissions', '', {drops: ', drops', retransmissions: ', retransmissions'}],
];

function addPlot(parent, run, title, unit, sets) {
  const datasets = sets.map(({curve, label, colour, second}) => {
    const isCount = curve.kind === 'drops' || curve.kind === 'retransmissions';
    const points = curve.kind === 'throughput' || curve.kind === 'records' ? zeroFilled(curve) : curve.points;
    // A line must not suggest samples where there were none.
    const spanGaps = curve.kind === 'throughput' || curve.kind === 'records' || Math.max(1.5 * curve.step, 0.5);
    const isLone = points.map(([time], index) => [points[index - 1], points[index + 1]].every((next) => !next || (spanGaps !== true && Math.abs(next[0] - time) > spanGaps)));
    return {label, spanGaps, data: points.map(([x, y]) => ({x, y})), borderColor: colour, backgroundColor: colour, showLine: !isCount, borderWidth: 1.5,
            borderDash: second ? [4, 3] : [], pointStyle: isCount || isLone.includes(true) ? (second ? 'crossRot' : 'circle') : 'line',
            pointRadius: isCount ? 3.5 : isLone.map((lone) => (lone ? 3.5 : 0)), pointHitRadius: 6};
  });
  const y = axis('', (value) => scaled(value, unit), {beginAtZero: true});
  if (title.startsWith('Drops')) y.ticks.precision = 0;
  const x = axis('seconds from the client\'s start', null, {type: 'linear', min: 0, suggestedMax: endOf(run), bounds: 'data', ticks: {includeBounds: false}});
  charts.push(addChart(parent, title, 'scatter', {datasets}, {x, y}));
}

function addPlots(cell, run) {
  const {curves} = run.detail;
  const large = add(main, 'div.charts');
  const others = add(main, 'div.charts');
  for (const [title, unit, kinds] of wireCharts) {
    const sets = curves.filter((curve) => curve.kind in kinds && curve.points.some((point) => point[1] !== 0)).map((curve) => ({
      curve, label: wayName(curve.name, cell) + kinds[curve.kind], colour: wayTone(curve.name), second: Object.keys(kinds)[1] === curve.kind}));
    if (sets.length > 0) addPlot(title === 'Throughput' ? large : others, run, title, unit, sets);
  }
  const counts = curves.filter((curve) => curve.kind === 'records');
  if (counts.length > 0) addPlot(others, run, 'The programs\' records, a second', '', counts.map((curve, index) => ({curve, label: curve.name, colour: tone(index)})));
  for (const curve of curves.filter((each) => each.kind === 'value')) addPlot(others, run, `Records: ${curve.name}`, '', [{curve, colour: tone(3)}]);
}

function addFigures(cell, run) {
  const spread = (figure) => (figure ? `${brief(figure.mean, 's')} (${brief(figure.min, 's')} to ${brief(figure.max, 's')})` : '–');
  addTable(main, ['way', 'packets', 'payload', 'one-way delay', 'round trip', 'most queued', 'most in flight', 'retransmitted', 'dropped'], 1, ['forward', 'reverse'].map((name) => {
    const way = run[name];
    return [wayName(name, cell), way.packets, brief(way.payload_bytes, 'B'), spread(way.delay_s), spread(way.round_trip_s), brief(way.max_queue_bytes, 'B'),
            way.max_in_flight_bytes === null ? '–' : brief(way.max_in_flight_bytes, 'B'), way.retransmissions ?? '–',
            Object.entries(way.dropped).map(([reason, count]) => `${count} ${reason}`).join(', ') || '0'];
  }));
  const records = Object.entries(run.records).map(([event, count]) => `${count} ${event}`).join(', ');
  if (records !== '') add(main, 'p', `The programs' records: ${records}.`);
}

function addTexts(run) {
  const {detail} = run;
  const events = add(main, 'details.events');
  add(events, 'summary', `Events (${detail.events.length < detail.event_count ? `the first and the last of ${detail.event_count}` : detail.event_count})`);
  add(events, 'pre', detail.events.join('\n'));
  addLink(add(events, 'p', 'All of them are in '), 'a', 'events.log', 'events.log');
  for (const role of ['client', 'server'].filter((each) => detail[each] !== null)) {
    const output = add(main, 'details.output');
    output.open = run.verdict !== 'pass' && detail[role].text !== '';
    add(output, 'summary', `The ${role}'s output${detail[role].text === '' ? ' (none)' : ''}`);
    add(output, 'pre', detail[role].text);
    if (detail[role].file !== '') addLink(add(output, 'p'), 'a', fileLink(`${run.folder}/${detail[role].file}`), detail[role].file);
  }
}

function addRuns(cell, shown) {
  add(main, 'h2', 'Runs');
  const share = cell.pass_share_ci95?.map(writerFor('share')).join(' to ');
  add(main, 'p', `${cell.passed} of ${cell.run_count} pass${share ? ` (95% interval of the share: ${share})` : ''}. The ${cell.complete} complete ones take `,
      `${withInterval(cell.complete > 0 ? cell.seconds : null, cell.time_ci95_s, 's')}, at ${withInterval(cell.goodput_bps, cell.goodput_ci95_bps, 'bit/s')}.`,
      cell.runs.length < cell.run_count ? ` These are ${cell.runs.length} of them, and runs.csv has all.` : '');
  addTable(main, ['flow', 'seed', 'time', 'goodput', 'dropped', 'verdict'], 1, cell.runs.map((run) => [
    '', run.seed, withInterval(run.seconds, null, 's'), withInterval(run.goodput_bps, null, 'bit/s'),
    run.forward ? sum(run.forward.dropped) + sum(run.reverse.dropped) : '–', run.verdict + (run.detail ? ', with plots' : ''), run.verdict]));
  [...main.lastChild.querySelectorAll('td:first-child')].forEach((place, index) => {
    if (cell.runs[index] === shown) add(place, 'b', shown.flow);
    else addLink(place, 'a', `#${data.cells.indexOf(cell)}.${index}`, cell.runs[index].flow);
  });
}

// As a shell reads it back.
const quoted = (word) => (/^[\w@+:,./=-]+$/.test(word) ? word : `'${word.replaceAll('\'', '\'\\\'\'')}'`);

function showRun(cell, run) {
  addLink(add(main, 'p'), 'a', '#', '← the grid');
  add(add(main, 'h1', `${run.flow} `), `span.badge.${run.verdict}`, run.verdict);
  if (run.reason !== null) add(main, 'p.prose.reason', run.reason);
  if (run.seconds !== null) {
    add(main, 'p', `${brief(run.seconds, 's')}${run.goodput_bps === null ? '' : `, at a goodput of ${brief(run.goodput_bps, 'bit/s')}`}. `,
        cell.baseline ? `Against the baseline (${cell.baseline.verdict}): ${cell.baseline.reason}.` : '');
    addFigures(cell, run);
  }
  if (run.detail) {
    addPlots(cell, run);
    addTexts(run);
  } else if (run.seconds !== null) {
    add(main, 'p.note', 'Only a few runs of each cell keep their plots here. Its output is in its folder, and its events are in events.log.');
  }
  if (cell.run_count > 1) addRuns(cell, run);
  add(main, 'h2', 'To repeat it');
  const only = data.shape === 'pairwise' ? ['--only', cellName(cell)] : [];
  const settings = data.set_options.flatMap((setting) => ['--set', setting]);
  add(main, 'pre', ['linksmith', 'matrix', data.plan, ...only, ...settings, '--seed', String(run.seed), ...(data.repeat > 1 ? ['--repeat', '1'] : [])].map(quoted).join(' '));
  if (run.test !== null && run.verdict === 'fail') {
    add(main, 'p', 'To find the packets that make the client fail, run this in the folder of this page:');
    add(main, 'pre', ['linksmith', 'shrink', `${run.folder}/topology.yaml`, '--timeout', data.timeout, '--', ...run.test].map(quoted).join(' '));
  }
  if (run.folder === null) return;
  const note = add(main, 'p.note', `It ran on ${run.host}, in attempt ${run.attempts}, with up to ${run.beside} other labs beside it. `,
      run.lateness_ns ? `99% of its packets were at most ${brief(run.lateness_ns.p99 / 1e9, 's')} late. ` : '', 'Its network is ');
  addLink(note, 'a', fileLink(`${run.folder}/topology.yaml`), `${run.folder}/topology.yaml`);
}

function show() {
  charts.splice(0).forEach((chart) => chart.destroy());
  main.replaceChildren();
  const [cell, run = 0] = location.hash.slice(1).split('.').map((part) => Number.parseInt(part, 10));
  data.cells[cell]?.runs[run] ? showRun(data.cells[cell], data.cells[cell].runs[run]) : showGrid();
  scrollTo(0, 0);
}

addEventListener('hashchange', show);
show();
