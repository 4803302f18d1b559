import { h } from "../dom.js";
import { capital, count, latency, plural, usd } from "../format.js";
import { badge, button, card, empty, href, unitHref } from "../parts.js";

export const calls = () => (data) => {
  const { kind, user } = data.unit;
  const whose = user && [" of ", h("a", { href: href("user", { id: user }) }, `user ${user}`)];
  const back = kind === "conversation" && button("Read it", unitHref(data.unit));
  return [
    h("div.title", h("h1", capital(kind), whose), h("p.setting"), back),
    callsCard(data.calls),
  ];
};

/** With an `id`, it links to the view that has the whole width. */
export function callsCard(all, id) {
  const costs = all.map((call) => call.usage.cost);
  const total = costs.includes(null) ? "price unknown" : usd(costs.reduce((a, b) => a + b, 0));
  const rows = all.length ? h("div.calls", all.map(row)) : empty("No call is on record.");
  const wide = id && [" · ", h("a", { href: href("calls", { id }) }, "Widen")];
  return card("Calls", [`${plural(all.length, "call")} · ${total}`, wide], rows);
}

function row({ role, model, messages, reply, error, usage, seconds }, n) {
  const cached = usage.cached_tokens ? ` (${count(usage.cached_tokens)} cached)` : "";
  return h(
    "details",
    { "data-key": n + 1 },
    h(
      "summary",
      h("b", role),
      h("span.preview", error && [badge("failed"), " "], reply.slice(0, 200)),
      h("span.soft", `${count(usage.prompt_tokens)} → ${count(usage.completion_tokens)}`),
      h("span.soft", latency(seconds)),
      h("span.soft", usd(usage.cost)),
    ),
    h(
      "div.exchange",
      h("p.soft", `${model} · ${count(usage.prompt_tokens)} prompt tokens${cached}`),
      messages.map((message) => block(message.role, exact(message))),
      block("reply", reply, "reply"),
      error && block("not used", error, "bad"),
    ),
  );
}

const block = (label, text, tone = "") =>
  h(`div.block.${tone}`, h("span.who", label), h("pre", text));

/** Plain text as it is, and a message with any other field in full. */
function exact(message) {
  const simple = Object.keys(message).length === 2 && typeof message.content === "string";
  return simple ? message.content : JSON.stringify(message, null, 2);
}
