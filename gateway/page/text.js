// Turns the figures of /v1/usage into words. Amounts arrive as exact decimal
// strings, and become numbers only to be shown.

const currency = (options) => new Intl.NumberFormat("en-US", { style: "currency", currency: "USD", ...options });
const cents = currency({});
const fraction = currency({ maximumSignificantDigits: 2 });
const tick = currency({ notation: "compact", maximumSignificantDigits: 3 });

const calendar = (options) => new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", ...options });
const short = calendar({ day: "numeric", month: "short" });
const long = calendar({ dateStyle: "long" });
const clock = calendar({ timeStyle: "short" });
const relative = new Intl.RelativeTimeFormat("en");

export const DAY = 86_400_000;

// dollars never rounds a charge down to nothing.
export const dollars = (amount) => (amount > 0 && amount < 0.01 ? fraction : cents).format(amount);
export const roundDollars = (amount) => tick.format(amount);
export const count = (n) => n.toLocaleString("en-US");
export const shortDate = (when) => short.format(new Date(when));
export const date = (when) => long.format(new Date(when));
export const moment = (when) => `${date(when)}, ${clock.format(new Date(when))} UTC`;

export function period(usage) {
  if (!usage.periodStart) return "All time";
  const days = long.formatRange(new Date(usage.periodStart), new Date(usage.periodEnd) - DAY);
  return `${usage.period} period, ${days}`;
}

// outlook says when the budget will run out, or why it will not.
export function outlook(usage) {
  const renews = usage.periodEnd && `starts again on ${date(usage.periodEnd)}`;
  if (!usage.budgetUSD) return "This account has no budget, so spend is recorded but not capped.";
  if (usage.exhausted) return `Calls are refused until the budget is raised${renews ? ` or ${renews}` : ""}.`;
  if (Number(usage.dailyRateUSD) === 0) return "There is no recent spend to forecast from.";
  if (!usage.runsOutAt) return `At the present rate the budget lasts ${renews ? `until it ${renews}` : "more than ten years"}.`;

  const minutes = (new Date(usage.runsOutAt) - new Date(usage.now)) / 60_000;
  const [size, unit] = minutes < 120 ? [1, "minute"] : minutes < 48 * 60 ? [60, "hour"] : [24 * 60, "day"];
  const soon = relative.format(Math.max(Math.round(minutes / size), 1), unit);
  return `At the present rate the budget runs out ${soon}, on ${(unit === "day" ? date : moment)(usage.runsOutAt)}.`;
}

// element makes an element. Children that are strings stay text.
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
