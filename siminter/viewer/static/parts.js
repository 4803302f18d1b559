// Small pieces that several views share.

import { h } from "./dom.js";
import { itemName, words } from "./format.js";

export function href(view, params = {}) {
  const given = Object.entries(params).filter(([, value]) => (value ?? "") !== "");
  return `#/${view}${given.length ? `?${new URLSearchParams(given)}` : ""}`;
}

/** Where a unit is read: an interview is part of its user's page. */
export function unitHref({ id, kind, user }, turn) {
  if (kind === "conversation") return href("conversation", { id, turn });
  return kind === "interview" ? href("user", { id: user }) : href("calls", { id });
}

const TONES = {
  good: ["finished", "completed", "accepted", "positive", "ACCEPT"],
  bad: ["killed", "failed", "rejected", "negative", "REJECT", "REGENERATE"],
  warn: ["stopped", "offline", "PARTIAL"],
  live: ["running"],
};

export function badge(word) {
  const tone = Object.keys(TONES).find((name) => TONES[name].includes(word)) ?? "plain";
  return h(`span.badge.${tone}`, words(word).toLowerCase());
}

/** Segments of a whole, as `{tone: amount}`. */
export function bar(parts, whole) {
  const segment = ([tone, amount]) =>
    h(`i.${tone}`, { style: `width: ${Math.min(100, (100 * (amount ?? 0)) / (whole || 1))}%` });
  return h("span.bar", { "aria-hidden": "true" }, Object.entries(parts).map(segment));
}

export const progressBar = ({ completed, failed, running, planned }) =>
  bar({ done: completed, bad: failed, live: running }, planned);

export const card = (title, aside, ...children) =>
  h("section.card", h("div.heading", h("h2", title), h("span.soft", aside)), children);

export const empty = (text) => h("p.empty", text);

/** Pairs of a name and a value. A pair that is false is left out. */
export const facts = (pairs) =>
  h(
    "dl.facts",
    pairs.filter(Boolean).map(([name, value]) => [h("dt", name), h("dd", value)]),
  );

export const table = (headings, rows) =>
  h(
    "div.scroll",
    h(
      "table",
      h(
        "thead",
        h(
          "tr",
          headings.map((heading) => h("th", { scope: "col" }, heading)),
        ),
      ),
      h(
        "tbody",
        rows.map((row) =>
          h(
            "tr",
            row.map((cell) => h("td", cell)),
          ),
        ),
      ),
    ),
  );

export function button(label, target, shortcut, attributes = {}) {
  if (!target) return h("a.button", { "aria-disabled": "true" }, label);
  return h("a.button", { href: target, "data-shortcut": shortcut, ...attributes }, label);
}

export const searchBox = (value, label) =>
  h("input.search", {
    type: "search",
    name: "search",
    value: value ?? "",
    placeholder: label,
    "aria-label": label,
    "data-shortcut": "/",
    autocomplete: "off",
  });

export const failure = ({ owner, reason, message }) =>
  h("p.failure", h("b", `${owner}: ${words(reason)}`), " ", message);

export const speakerName = (speaker) => (speaker === "crs" ? "CRS" : speaker);

/** The person's side of a dialogue, or the system's. */
export const side = (speaker) => (["crs", "interviewer"].includes(speaker) ? "system" : "person");

/** A catalog item, which leads to the turns that name it. */
export function itemLink(item, text = itemName(item)) {
  const about = Object.entries(item.facts).map(([name, values]) => `${name}: ${values.join(", ")}`);
  const title = [itemName(item), item.genres.join(", "), ...about].filter(Boolean).join("\n");
  return h("a.item", { href: href("feed", { search: item.title }), title }, text);
}
