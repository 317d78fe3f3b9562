// Draws the charts of a comparison from `data`, which is its JSON with a few texts added.

const shown = data.differences.filter((row) => row.headline);
const charts = add(main, 'div.charts.small');
for (const [title, rows] of [...groupBy(shown, (row) => row.cells[1])].slice(0, 48)) {
  const datasets = ['a', 'b'].map((side, index) => ({
    label: side.toUpperCase(), data: rows.map((row) => row[side]?.mean ?? null), borderColor: tone(index), borderWidth: 2,
    backgroundColor: rows.map((row) => tone(index) + (row[side]?.limited_by_tester ? '22' : 'ff')),
  }));
  addChart(charts, title, 'bar', {labels: rows.map((row) => row.cells[0]), datasets},
      {x: axis(''), y: axis('', writerFor(rows[0].unit, rows[0].metric), {beginAtZero: true})});
}
add(main, 'p.note', 'Bars are the means of the repeats. A hollow bar is limited by the tester.');
