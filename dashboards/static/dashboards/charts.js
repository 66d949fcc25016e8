// Draws each chart from the JSON beside it, in the admin's light or dark theme.

function theme() {
  const dark = document.documentElement.classList.contains("dark");
  const grid = dark ? "#334155" : "#e5e7eb";
  const axis = { automargin: true, fixedrange: true, gridcolor: grid, ticklabelstandoff: 6, zerolinecolor: grid };
  return {
    font: { color: dark ? "#cbd5e1" : "#475569", family: getComputedStyle(document.body).fontFamily },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", traceorder: "normal" },
    margin: { l: 8, r: 8, t: 28, b: 8 },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    showlegend: true,
    xaxis: axis,
    yaxis: axis,
  };
}

function draw(chart) {
  const { data, layout } = JSON.parse(chart.nextElementSibling.textContent);
  const config = { displayModeBar: false, responsive: true };
  return Plotly.react(chart, data, { ...layout, template: { layout: theme() } }, config);
}

const charts = document.querySelectorAll(".plot");
for (const chart of charts) {
  await draw(chart);
  chart.on("plotly_click", ({ points }) => points[0].customdata && location.assign(points[0].customdata));
}
new MutationObserver(() => charts.forEach(draw)).observe(document.documentElement, { attributeFilter: ["class"] });
