// The evidence chain: what the real person did, and each step from there to the simulated user.

import { h } from "../dom.js";
import { count, decimal, percent, plural, words } from "../format.js";
import {
  badge,
  bar,
  button,
  card,
  empty,
  facts,
  failure,
  href,
  itemLink,
  table,
  unitHref,
} from "../parts.js";
import { chat } from "./chat.js";

export const user = (params) => (data) => [
  h(
    "div.title",
    h("h1", `User ${data.user}`),
    h("p.setting", "From the real history to the simulated user"),
    button("This user's turns", href("feed", { user: data.user })),
  ),
  h(
    "div.stack",
    h("div.pair", history(data), statistics(data.profile.statistics)),
    data.interviews.map((interview) => enrichment(interview, params)),
    conversations(data.conversations),
  ),
];

const stage = (number, name) => [h("span.step", number), name];

function history({ ratings, dialogues, totals, items, profile }) {
  const prompted = new Set(
    ["liked", "disliked", "seen", "unseen"].flatMap((list) => profile[list].map(({ id }) => id)),
  );
  const chip = ({ item }) =>
    h(`span.chip.${prompted.has(item) ? "used" : ""}`, items[item] ? itemLink(items[item]) : item);
  const group = (label, liked) => {
    const found = ratings.filter((rating) => rating.liked === liked).reverse();
    return found.length > 0 && [`${label} (${found.length})`, h("div.chips", found.map(chip))];
  };
  const neither = ratings.some(({ value }) => value !== null) ? "In between" : "Did not say";
  const some = (shown, total, noun) =>
    (shown < total ? `latest ${shown} of ` : "") + plural(total, noun);
  const dialogue = ({ id, turns }) =>
    h(
      "details",
      h("summary", `Real conversation ${id}`, h("span.soft", ` · ${plural(turns.length, "turn")}`)),
      chat(turns, items),
    );
  return card(
    stage(1, "Real history"),
    `${some(ratings.length, totals.ratings, "rating")} · ${some(dialogues.length, totals.dialogues, "conversation")}`,
    facts([group("Liked", true), group("Disliked", false), group(neither, null)]),
    h("p.soft.legend", h("span.chip.used", "Filled"), " items are in the simulator's profile."),
    dialogues.map(dialogue),
  );
}

function statistics(stats) {
  const shares = (genres, tone) => {
    const top = Object.entries(genres).slice(0, 4);
    const row = ([genre, share]) => [
      h("span", genre),
      bar({ [tone]: share }, 1),
      h("span.soft", percent(share)),
    ];
    return top.length ? h("div.shares", top.map(row)) : "–";
  };
  return card(
    stage(2, "Statistics"),
    "by rule",
    facts([
      [
        "Suggestions",
        `${count(stats.suggestions)}: ${percent(stats.acceptance_rate)} accepted, ${percent(stats.rejection_rate)} rejected`,
      ],
      ["Asks by", words(stats.reference_style)],
      ["Exploration", percent(stats.exploration_ratio)],
      ["Popularity", decimal(stats.popularity_score)],
      ["Words a turn", count(stats.words_per_turn)],
      ["Likes", shares(stats.liked_genres, "good")],
      ["Dislikes", shares(stats.disliked_genres, "bad")],
    ]),
  );
}

function enrichment(interview, params) {
  const { id, status, attempts, failure: failed } = interview;
  const { audit, turns } = attempts.at(-1);
  const target = params.interview === id ? Number(params.turn) : undefined;
  const earlier = (attempt, n) =>
    h("details", h("summary", `Attempt ${n + 1} `, badge("REGENERATE")), chat(attempt.turns, {}));
  const audited = audit && [
    `${plural(audit.flags.length, "flag")}, ${plural(audit.dropped.length, "turn")} dropped `,
    badge(audit.verdict),
  ];
  const aside = audited || (status === "completed" ? "not audited" : badge(status));
  return h(
    "div.pair",
    card(
      stage(3, "Interview and audit"),
      [h("a", { href: href("calls", { id }) }, "Calls"), " · ", aside],
      attempts.slice(0, -1).map(earlier),
      turns.length
        ? chat(turns, {}, target)
        : empty(
            status === "completed"
              ? "These traits come from no interview."
              : "Nothing has been said yet.",
          ),
      failed && failure(failed),
    ),
    h("div.sticky", card(stage(4, "Traits"), "each with its quote", traits(interview))),
  );
}

function traits({ id, user, traits: found, quoted, failure: failed }) {
  if (!found) return empty(failed ? "None, because of the failure." : "Not drawn yet.");
  const claim = ({ attribute, value, quote }, turn) => {
    const source =
      turn === null || turn === undefined ? null : href("user", { id: user, interview: id, turn });
    return [words(attribute), [h("b", value), h("a.quote", { href: source }, quote)]];
  };
  return [
    facts([
      ...found.claims.map((one, n) => claim(one, quoted[n])).sort(([a], [b]) => a.localeCompare(b)),
      found.pickiness !== null && [
        "pickiness",
        [h("b", `${found.pickiness} of 5`), h("div.soft", "from the rejection rate")],
      ],
    ]),
    found.dropped.length > 0 &&
      h(
        "details",
        h(
          "summary",
          `${plural(found.dropped.length, "claim")} dropped`,
          h("span.soft", " · quote in no retained turn"),
        ),
        facts(found.dropped.map((one) => claim(one))),
      ),
  ];
}

function conversations(all) {
  const distinct = (field) => [...new Set(all.map(({ unit }) => unit[field]))];
  const link = ({ unit, status }) =>
    h(
      `a.chip.${status}`,
      { href: unitHref(unit), title: status },
      unit.opening,
      unit.repeat > 0 && ` ${unit.repeat}`,
    );
  const cell = (crs, condition) =>
    h(
      "div.chips",
      all.filter(({ unit }) => unit.crs === crs && unit.condition === condition).map(link),
    );
  const conditions = distinct("condition");
  const rows = distinct("crs").map((crs) => [
    h("b", crs),
    ...conditions.map((name) => cell(crs, name)),
  ]);
  return (
    all.length > 0 &&
    card("Simulated conversations", "by opening", table(["CRS", ...conditions], rows))
  );
}
