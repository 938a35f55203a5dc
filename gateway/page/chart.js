// Draws spend by day as columns. They are plain elements, so the chart follows
// the page's width and colours with no redrawing.

import { DAY, date, dollars, element, roundDollars, shortDate } from "./text.js";

const FEWEST_DAYS = 30;
const MOST_DAYS = 90;

// drawChart fills chart, and says which kinds of column it drew.
export function drawChart(chart, byDay, usage) {
  const today = Date.parse(usage.now.slice(0, 10));
  const first = Math.min(today, ...Object.keys(byDay).map((day) => Date.parse(day)));
  const length = Math.min(Math.max((today - first) / DAY + 1, FEWEST_DAYS), MOST_DAYS);
  const days = Array.from({ length }, (_, i) => {
    const time = today - (length - 1 - i) * DAY;
    const tally = byDay[new Date(time).toISOString().slice(0, 10)];
    return {
      time,
      cost: Number(tally?.costUSD ?? 0),
      estimated: Number(tally?.estimatedUSD ?? 0),
      earlier: time < Date.parse(usage.periodStart),
    };
  });
  const peak = days.reduce((a, b) => (b.cost > a.cost ? b : a));
  const top = roundUp(peak.cost || 1);

  const labels = (className, texts) => element("div", { className }, ...texts.map((text) => element("span", {}, text)));
  chart.replaceChildren(
    labels("scale", [top, top / 2, 0].map(roundDollars)),
    element("div", { className: "columns" }, ...days.map((day) => column(day, top))),
    labels("dates", [days[0], days[length >> 1], days.at(-1)].map((day) => shortDate(day.time))),
  );
  chart.ariaLabel = `Spend on each of the last ${length} days. The most was ${dollars(peak.cost)}, on ${date(peak.time)}.`;
  return {
    estimated: days.some((day) => day.estimated > 0 && !day.earlier),
    earlier: days.some((day) => day.cost > 0 && day.earlier),
  };
}

function column(day, top) {
  const part = (className, amount) => {
    const bar = element("i", { className, hidden: amount <= 0 });
    bar.style.height = `${(100 * amount) / top}%`;
    return bar;
  };
  const parts = day.earlier
    ? [part("earlier", day.cost)]
    : [part("estimated", day.estimated), part("metered", day.cost - day.estimated)];
  return element("div", { title: `${date(day.time)}: ${dollars(day.cost)}` }, ...parts);
}

// roundUp returns a round number, no less than n, whose half is round too.
function roundUp(n) {
  const power = 10 ** Math.floor(Math.log10(n));
  return power * ([1, 2, 3, 4, 6, 8].find((step) => step * power >= n) ?? 10);
}
