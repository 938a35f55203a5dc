// Asks for a key, and shows that account's /v1/usage.

import { drawChart } from "./chart.js";
import { count, date, dollars, element, moment, outlook, period } from "./text.js";

// LOW is the share of a budget at which a Tenant gets its warning too.
const LOW = 0.8;

const $ = (selector) => document.querySelector(selector);

// The key lives only here: not in the URL, a cookie or the browser's storage.
let key = "";

$("#entry").addEventListener("submit", (event) => {
  event.preventDefault();
  key = $("#key").value.trim().replace(/^Bearer\s+/i, "");
  load();
});
$("#refresh").addEventListener("click", load);
$("#leave").addEventListener("click", () => location.reload());

async function load() {
  const asked = key;
  $("#problem").textContent = "";
  try {
    const usage = await fetchUsage(asked);
    if (asked === key) show(usage);
  } catch (error) {
    if (asked === key) $("#problem").textContent = error.message;
  }
}

async function fetchUsage(key) {
  if (!/^[ -~]+$/.test(key)) throw new Error("That is not a key: it is empty, or has a character that no key has. Copy it again.");
  const reply = await fetch("v1/usage", { headers: { Authorization: `Bearer ${key}` }, cache: "no-store" }).catch(() => {
    throw new Error("The gateway cannot be reached. Try again.");
  });
  const body = await reply.json().catch(() => null);
  if (reply.ok && body) return body;
  const message = body?.error?.message ?? `the gateway answered ${reply.status}: try again`;
  throw new Error(`${message[0].toUpperCase()}${message.slice(1)}.`);
}

function show(usage) {
  document.title = `${usage.tenant} · Spend · Agentfold`;
  $("#tenant").textContent = usage.tenant;
  $("#period").textContent = period(usage);
  $("#updated").textContent = `As of ${moment(usage.now)}. Days are in UTC.`;
  showBudget(usage);
  showDays(usage);
  showShares($("#models"), "Model", usage.byModel);
  showShares($("#namespaces"), "Namespace", usage.byNamespace);

  if ($("#account").hidden) {
    $("#key").value = "";
    $("#entry").hidden = true;
    $("#account").hidden = $("#actions").hidden = false;
    $("#tenant").focus();
  }
}

function showBudget(usage) {
  const capped = usage.budgetUSD !== undefined;
  const [budget, spent, held] = [usage.budgetUSD, usage.spentUSD, usage.heldUSD].map(Number);
  const share = budget > 0 ? Math.min(spent / budget, 1) : 1;
  const [state, label] = !capped ? ["", "No budget"]
    : usage.exhausted ? ["exhausted", "Exhausted"]
    : share >= LOW ? ["low", "Running low"]
    : usage.runsOutAt && usage.periodEnd ? ["low", "Will run out early"]
    : ["fine", "Within budget"];

  $("#account").dataset.state = state;
  $("#state").textContent = label;
  $("#spent").textContent = dollars(spent);
  $("#budget").textContent = capped ? `spent of ${dollars(budget)}` : "spent";
  $("#outlook").textContent = outlook(usage);

  $("#meter").hidden = !capped;
  $("#meter").ariaValueNow = Math.floor(100 * share);
  $("#meter-spent").style.width = `${100 * share}%`;
  $("#meter-held").style.width = `${100 * Math.min(held / budget || 0, 1 - share)}%`;

  const figures = [
    capped && ["Left", dollars(Math.max(budget - spent, 0))],
    ["Present rate", `${dollars(usage.dailyRateUSD)} a day`],
    ["Held for open calls", dollars(held)],
    usage.estimatedUSD > 0 && ["Estimated", dollars(usage.estimatedUSD)],
    usage.creditedUSD > 0 && ["Credited", dollars(usage.creditedUSD)],
  ];
  $("#figures").replaceChildren(...figures.filter(Boolean).map(([name, value]) =>
    element("div", {}, element("dt", {}, name), element("dd", {}, value))));
}

function showDays(usage) {
  const byDay = { ...usage.recentDays, ...usage.byDay };
  const drawn = drawChart($("#chart"), byDay, usage);
  $("#legend-estimated").hidden = !drawn.estimated;
  $("#legend-earlier").hidden = !drawn.earlier;
  fillTable($("#days"), ["Day", "Calls", "Estimated", "Spend"], Object.keys(byDay).sort().reverse().map((day) =>
    [date(day), count(byDay[day].calls), dollars(byDay[day].estimatedUSD), dollars(byDay[day].costUSD)]));
}

function showShares(section, heading, tallies) {
  const entries = Object.entries(tallies).sort(([, a], [, b]) => b.costUSD - a.costUSD);
  const total = entries.reduce((sum, [, tally]) => sum + Number(tally.costUSD), 0);
  fillTable(section, [heading, "Calls", "Spend"], entries.map(([name, tally]) => {
    const bar = element("i", {});
    bar.style.width = `${(100 * tally.costUSD) / total || 0}%`;
    return [element("span", { className: "share" }, name || "(none)", bar), count(tally.calls), dollars(tally.costUSD)];
  }));
}

// fillTable fills a section's table. The first cell of each row heads it.
function fillTable(section, headings, rows) {
  section.classList.toggle("is-empty", rows.length === 0);
  section.querySelector("table").replaceChildren(
    element("thead", {}, element("tr", {}, ...headings.map((text) => element("th", { scope: "col" }, text)))),
    element("tbody", {}, ...rows.map(([first, ...rest]) =>
      element("tr", {}, element("th", { scope: "row" }, first), ...rest.map((text) => element("td", {}, text))))),
  );
}
