// The plan, what has been used of it, and the upgrade.
import { card, el, withCode } from "./dom.js";
import { clock, number, until } from "./words.js";

const PRO = ["Sends the nudges and reassigns", "Checks boards when nobody calls", "1,000 boards, 2,000 open tasks each"];

const megabytes = (bytes) => `${number(Math.round(bytes / 100_000) / 10)} MB`;

const toStripe = (attributes) => ({ target: "_blank", rel: "noopener noreferrer", ...attributes });

function upgrade({ price, url, note }, { isPaying, paying }) {
  if (isPaying) {
    return el("div.upgrade.stack", { id: "paying" },
      el("h3", "Waiting for your payment"),
      el("p.small", "Pro shows here once Stripe has told us, as a rule within a minute. Paying again would start a second subscription."),
      el("button", { id: "not-paid", type: "button", onclick: () => paying(false) }, "I have not paid"));
  }
  return el("div.upgrade.stack",
    el("h3", `Pro, ${price}`),
    el("ul.ticks", PRO.map((line) => el("li", line))),
    url?.startsWith("https://")
      ? el("a.button.primary", toStripe({ id: "upgrade", href: url, onclick: () => paying(true) }), "Upgrade to Pro")
      : el("p.small", withCode(note ?? "")));
}

function subscription({ cancel, cancel_url: url }) {
  return url?.startsWith("https://")
    ? el("a.button", toStripe({ id: "cancel-pro", href: url }), "Change or cancel your subscription")
    : cancel && el("p.small", cancel);
}

function meter({ used, limit, remaining }) {
  const range = { "aria-valuemin": 0, "aria-valuemax": limit, "aria-valuenow": Math.min(used, limit) };
  return el("div.meter", { role: "meter", "aria-label": "Calls used today", ...range },
    el(remaining ? "span.ok" : "span.failing", { style: { width: `${Math.min(100, (100 * used) / limit)}%` } }));
}

export function planCard(usage, view) {
  const { now } = view;
  const { budget, stored_bytes: stored } = usage;
  const pro = usage.plan === "pro";
  return card("plan", "Usage", el(pro ? "span.pill.good" : "span.pill", pro ? "Pro" : "Free"),
    el("p", el("strong.figure", number(usage.used)), el("span.muted", ` of ${number(usage.limit)} calls today`)),
    meter(usage),
    el("p.small", `Resets ${until(usage.resets_at, now)}, at ${clock(usage.resets_at)}. Account `, el("code", usage.account), "."),
    budget?.limit > 0 && el("p.small", `${Math.round((100 * budget.used) / budget.limit)}% of today’s budget is used.`),
    stored >= 100_000 && usage.stored_limit > 0 && el("p.small", `${megabytes(stored)} of ${megabytes(usage.stored_limit)} stored.`),
    usage.warnings?.filter(({ path }) => path === "plan").map(({ message }) => el("p.notice", `Your plan ${message}.`)),
    pro ? subscription(usage.upgrade) : upgrade(usage.upgrade, view));
}
