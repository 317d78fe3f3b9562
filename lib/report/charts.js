// Helpers for the pages that have charts. Text is inserted only as text nodes, never as markup.
'use strict';

const data = JSON.parse(document.getElementById('data').textContent);
const main = document.querySelector('main');
const tones = ['#0969da', '#bc4c00', '#1a7f37', '#8250df', '#bf3989', '#1b7c83', '#9a6700', '#57606a'];
const tone = (index) => tones[index % tones.length];

Object.assign(Chart.defaults, {animation: false, maintainAspectRatio: false, color: '#1f2328'});
Chart.defaults.plugins.legend.position = 'bottom';
Chart.defaults.plugins.legend.labels.boxWidth = 14;

// Adds an element such as 'p' or 'p.note'. Its content is strings and other elements.
function add(parent, kind, ...content) {
  const [tag, ...classes] = kind.split('.');
  const element = parent.appendChild(document.createElement(tag));
  if (classes.length > 0) element.className = classes.join(' ');
  element.append(...content);
  return element;
}

// Formats a number with an SI prefix, as in '1.5 Mpps' or '20 µs'.
function scaled(value, unit) {
  const least = unit === 's' ? -3 : 0;
  const step = value === 0 ? 0 : Math.max(least, Math.min(unit === 's' ? 0 : 4, Math.floor(Math.log10(Math.abs(value)) / 3)));
  const number = Number((value / 1000 ** step).toPrecision(5));
  return `${number} ${['n', 'µ', 'm', '', 'k', 'M', 'G', 'T'][step + 3]}${unit}`.trim();
}

// Returns a formatter for the given unit, or for the unit that the metric's name implies.
function writerFor(unit, name = '') {
  if (unit === 'share') return (value) => `${Number((100 * value).toPrecision(4))}%`;
  if (unit === '' && name.includes('_percent')) return (value) => `${Number(value.toPrecision(4))}%`;
  if (unit === '' && name.includes('_bytes')) return (value) => scaled(value, name.includes('_per_s') ? 'B/s' : 'B');
  if (unit === '' && name.endsWith('_s') && !name.endsWith('_per_s')) return (value) => scaled(value, 's');
  return (value) => scaled(value, ['s', 'pps', 'bit/s'].includes(unit) ? unit : '');
}

function axis(title, write, more = {}) {
  return {title: {display: title !== '', text: title}, ticks: write ? {callback: write} : {}, ...more};
}

function addChart(parent, title, type, chartData, scales, plugins = []) {
  const canvas = add(add(parent, 'div.chart'), 'canvas');
  canvas.setAttribute('role', 'img');
  canvas.setAttribute('aria-label', title);
  const write = scales.y.ticks.callback ?? String;
  const options = {
    scales,
    plugins: {
      title: {display: true, text: title},
      legend: {display: chartData.datasets.some((set) => set.label)},
      tooltip: {callbacks: {label: (item) => `${item.dataset.label ?? ''} ${write(item.parsed.y)}`}},
    },
  };
  return new Chart(canvas, {type, data: chartData, options, plugins});
}

// Groups the items by key, with the keys in order of first appearance.
function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}
