// Draws the charts of a benchmark's report from `data`, which is its JSON with a few texts added.

const pps = writerFor('pps');
const share = writerFor('share');
const seconds = writerFor('s');
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const drawn = data.trials.filter((trial) => trial.evaluations.length > 0);
const agentCount = Object.keys(data.agents).length;
const toolOf = (row) => (agentCount > 1 ? `${row.name}@${row.agent}` : row.name);

const isTheSize = (name) => [...data.throughput, ...data.fixed].every((row) => row.settings[name].toLowerCase() === String(row.size));

// What tells a row of the tester's from the others of its size.
function variantOf(row) {
  const inputs = Object.entries(row.settings).filter(([name]) => !isTheSize(name));
  const words = [row.task === 'main' ? '' : row.task, ...inputs.map(([name, value]) => `${name}=${value}`)];
  return [...words, toolOf(row) === 'tester' ? '' : toolOf(row)].filter(Boolean).join(' ');
}

function addThroughput() {
  const rows = [...data.throughput, ...data.fixed];
  if (rows.length === 0) return;
  add(main, 'h2', 'Throughput by frame size');
  const bySize = groupBy([...rows].sort((a, b) => a.mean_size - b.mean_size), (row) => row.size);
  const sizes = [...bySize.values()].map((group) => ({size: group[0].size, bits: 8 * (group[0].mean_size + 20), rows: group}));
  const bars = [];
  for (const [source, label, key, isLimited] of [
    [data.throughput, 'zero loss', 'zero_loss_pps', (row) => row.zero_loss.limited_by_tester],
    [data.throughput, '0.5% loss', 'partial_loss_pps', (row) => row.partial_loss.limited_by_tester],
    [data.fixed, 'forwarded', 'forwarded_pps', (row) => row.limited_by_tester],
  ]) {
    for (const [variant, group] of groupBy(source.filter((row) => row[key] !== null), variantOf)) {
      const atSizes = sizes.map(({size}) => group.filter((row) => row.size === size));
      bars.push({
        label: `${label} ${variant}`.trim(),
        rates: atSizes.map((some) => (some.length > 0 ? mean(some.map((row) => row[key])) : null)),
        limited: atSizes.map((some) => some.some(isLimited)),
      });
    }
  }
  const known = sizes.map((each) => each.rows.find((row) => row.line_rate_pps)?.line_rate_pps);
  const hasLine = known.every(Boolean);
  const fastest = Math.max(...bars.flatMap((bar) => bar.rates.map((rate, i) => rate * sizes[i].bits)));
  const reference = [1e8, 1e9, 1e10, 25e9, 1e11].find((rate) => rate >= fastest) ?? 4e11;
  const line = hasLine ? known : sizes.map(({bits}) => reference / bits);
  const charts = add(main, 'div.charts');
  for (const [title, unit, factor] of [['Frames a second', 'pps', () => 1], ['On the wire', 'bit/s', (i) => sizes[i].bits]]) {
    const inUnit = (rates) => rates.map((rate, i) => (rate === null ? null : rate * factor(i)));
    const datasets = bars.map((bar, index) => ({
      label: bar.label, data: inUnit(bar.rates), borderColor: tone(index), borderWidth: 2, maxBarThickness: 60,
      backgroundColor: bar.limited.map((limited) => tone(index) + (limited ? '22' : 'ff')),
    }));
    datasets.push({
      type: 'line', label: hasLine ? 'line rate' : `line rate of ${scaled(reference, 'bit/s')}, for scale`, data: inUnit(line),
      borderColor: '#57606a', backgroundColor: '#57606a', borderDash: [6, 4], borderWidth: 1.5, order: -1,
    });
    // A line that is only for scale must not flatten the bars.
    const room = 2 * Math.max(...bars.flatMap((bar) => inUnit(bar.rates)));
    const max = !hasLine && unit === 'pps' && room > 0 && room < Math.max(...line) ? Number(room.toPrecision(1)) : undefined;
    addChart(charts, title, 'bar', {labels: sizes.map(({size}) => String(size)), datasets},
        {x: axis('frame size, with the FCS'), y: axis('', writerFor(unit), {beginAtZero: true, max})});
  }
  const remarks = ['Bars are the means of the repeats.'];
  if (bars.some((bar) => bar.limited.includes(true))) remarks.push('A hollow bar is limited by the tester: the device may do more.');
  if (rows.some((row) => row.directions === 2)) remarks.push('Rates are for each of the two directions.');
  add(main, 'p.note', remarks.join(' '));
}

function addLoss() {
  const point = (rate, row, limited) => ({x: rate, y: row.loss, limited});
  const curves = [];
  for (const trial of drawn) {
    for (const evaluation of trial.evaluations.filter((each) => each.tool === 'tester')) {
      const searched = evaluation.detail.trials.filter((each) => each.test === 'throughput' && each.asked_pps);
      const longest = Math.max(...searched.map((each) => each.duration_s));
      const points = evaluation.detail.loss?.map((row) => point(row.asked_pps, row, row.limited_by_tester)) ??
          searched.filter((each) => each.duration_s > longest / 2).map((each) => point(each.asked_pps, each, each.fell_short && !each.refused));
      if (points.length > 0) curves.push({label: trial.case, points: points.sort((a, b) => a.x - b.x)});
    }
  }
  if (curves.length === 0) return;
  add(main, 'h2', 'Frame loss');
  const datasets = curves.map(({label, points}, index) => ({
    label, data: points, showLine: data.loss.length > 0, borderColor: tone(index), backgroundColor: tone(index), pointRadius: 4,
    pointBackgroundColor: points.map((each) => (each.limited ? '#fff' : tone(index))),
  }));
  addChart(add(main, 'div.charts'), data.loss.length > 0 ? 'The loss curve' : 'Loss in the trials of the search', 'scatter', {datasets},
      {x: axis('load', pps, {beginAtZero: true}), y: axis('frames lost', share, {beginAtZero: true})});
  add(main, 'p.note', 'Of the first repeat. A hollow point is limited by the tester.');
}

// Percentiles lie on a scale of nines, which gives the tail its room.
function addLatency(parent, trial) {
  const rows = [
    ...data.latency.map((row) => ({...row, label: `${share(row.share)} of the throughput${row.direction === 'forward' ? '' : ', back'}`})),
    ...data.fixed.map((row) => ({...row, label: row.asked_pps ? 'fixed rate' : 'top rate'})),
  ].filter((row) => row.trial === trial.number && row.latency_ns);
  if (rows.length === 0) return;
  const datasets = rows.map((row, index) => ({
    label: `${row.label}, ${pps(row.offered_pps)}`, showLine: true, borderColor: tone(index), backgroundColor: tone(index),
    data: row.latency_ns.distribution.map(([percent, time]) => ({x: percent === 100 ? 5 : -Math.log10(1 - percent / 100), y: time / 1e9})),
  }));
  const times = datasets.flatMap((set) => set.data.map((each) => each.y));
  const isWide = Math.max(...times) > 20 * Math.min(...times);
  const nines = axis('percentile', (value) => ['least', '90%', '99%', '99.9%', '99.99%', 'most'][value], {min: 0, max: 5});
  const height = axis('one-way latency', seconds, {type: isWide ? 'logarithmic' : 'linear'});
  if (isWide) height.afterBuildTicks = (scale) => (scale.ticks = scale.ticks.filter(({value}) => /^[13]e/.test(value.toExponential())));
  add(parent, 'h3', 'Latency distribution');
  addChart(add(parent, 'div.charts'), `Latency, ${trial.case}`, 'scatter', {datasets}, {x: nines, y: height});
}

function addSeries(parent, trial) {
  const probers = trial.evaluations.filter((each) => each.kind === 'prober');
  const end = Math.max(...trial.evaluations.map((each) => each.ended_s));
  const shade = {
    id: 'load',
    beforeDraw({ctx, chartArea: {top, height}, scales: {x}}) {
      ctx.save();
      ctx.fillStyle = '#0969da18';
      for (const {began_s: from, ended_s: to} of probers) {
        ctx.fillRect(x.getPixelForValue(from), top, x.getPixelForValue(to) - x.getPixelForValue(from), height);
      }
      ctx.restore();
    },
  };
  const watched = trial.evaluations.filter((each) => Object.keys(each.series).length > 0);
  if (watched.length > 0) add(parent, 'h3', 'Resource use under load');
  if (watched.length > 0 && probers.length > 0) add(parent, 'p.note', 'The shade is the time of the load.');
  watched.forEach((evaluation, index) => {
    add(parent, 'h4', toolOf(evaluation));
    const charts = add(parent, 'div.charts.small');
    const idle = [];
    for (const [name, samples] of Object.entries(evaluation.series)) {
      if (samples.every(([, value]) => value === 0)) {
        idle.push(name);
        continue;
      }
      const set = {data: samples.map(([x, y]) => ({x, y})), showLine: true, borderColor: tone(index), backgroundColor: tone(index), pointRadius: 2};
      addChart(charts, name, 'scatter', {datasets: [set]},
          {x: axis('seconds', null, {min: 0, suggestedMax: end}), y: axis('', writerFor('', name), {beginAtZero: true})}, [shade]);
    }
    if (idle.length > 0) add(parent, 'p.note', `Always 0: ${idle.join(', ')}.`);
  });
}

function addCases() {
  const hasCharts = (trial) => trial.evaluations.some((each) => each.detail?.latency || each.detail?.fixed || Object.keys(each.series).length > 0);
  const cases = drawn.filter(hasCharts);
  if (cases.length === 0) return;
  add(main, 'h2', 'One trial in full');
  const choice = add(add(add(main, 'p'), 'label', 'The first repeat of '), 'select');
  for (const trial of cases) add(choice, 'option', trial.case);
  const section = add(main, 'div');
  choice.onchange = () => {
    for (const canvas of section.querySelectorAll('canvas')) Chart.getChart(canvas).destroy();
    section.replaceChildren();
    addLatency(section, cases[choice.selectedIndex]);
    addSeries(section, cases[choice.selectedIndex]);
  };
  choice.onchange();
}

// For the listeners and for any prober but the tester, whose figures are drawn above.
function addMeans() {
  const testers = new Set(drawn.flatMap((trial) => trial.evaluations).filter((each) => each.tool === 'tester').map(toolOf));
  const groups = groupBy(data.aggregates.filter((row) => row.headline && !testers.has(toolOf(row))), (row) => `${toolOf(row)}: ${row.metric}`);
  if (groups.size === 0 || drawn.length < 2) return;
  add(main, 'h2', 'Resources and other figures, by case');
  const charts = add(main, 'div.charts.small');
  for (const [title, rows] of [...groups].slice(0, 24)) {
    addChart(charts, title, 'bar', {labels: rows.map((row) => row.case), datasets: [{data: rows.map((row) => row.mean), backgroundColor: tone(0)}]},
        {x: axis(''), y: axis('', writerFor(rows[0].unit, rows[0].metric), {beginAtZero: true})});
  }
}

addThroughput();
addLoss();
addMeans();
addCases();
