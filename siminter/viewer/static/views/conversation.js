import { h } from "../dom.js";
import { plural, words } from "../format.js";
import { badge, button, card, empty, facts, failure, href, speakerName } from "../parts.js";
import { callsCard } from "./calls.js";
import { chat } from "./chat.js";

const ENDINGS = {
  max_turns: "Ended at the limit on turns",
  user: "Ended by the user",
  crs: "Ended by the CRS",
};

export const conversation = (params) => (data, status) => {
  const { unit, siblings, conversations, items } = data;
  const across = Object.hasOwn(siblings, params.across) ? params.across : undefined;
  const tab = (label, value, shortcut) =>
    button(
      label,
      (!value || siblings[value] > 1) && href("conversation", { id: unit.id, across: value }),
      shortcut,
      { "aria-current": value === across && "page" },
    );
  const setting = [
    across !== "crs" && ["CRS", unit.crs],
    across !== "condition" && ["Condition", unit.condition],
    ["Opening", unit.opening],
    unit.repeat > 0 && ["Repeat", unit.repeat],
  ];
  const title = h(
    "div.title",
    h("h1", h("a", { href: href("user", { id: unit.user }) }, `User ${unit.user}`)),
    h(
      "p.setting",
      setting.filter(Boolean).map(([name, value]) => h("span", name, " ", h("b", value))),
    ),
    h(
      "div.group",
      tab("Alone"),
      tab("Across CRSs", "crs", "c"),
      tab("Across conditions", "condition", "d"),
    ),
  );
  const transcript = (talk, target) => [chat(talk.turns, items, target), ending(talk)];

  if (across) {
    const column = (talk) =>
      card(
        h("a", { href: href("conversation", { id: talk.id }) }, talk[across]),
        state(talk, status),
        transcript(talk),
        h("div.foot", verdicts(talk)),
      );
    return [title, h("div.compare", conversations.map(column))];
  }
  const [talk] = conversations;
  const target = params.turn ? Number(params.turn) : undefined;
  return [
    title,
    h(
      "div.split",
      card("Conversation", state(talk, status), transcript(talk, target)),
      h("div.stack", card("Judges", "", verdicts(talk)), callsCard(data.calls, unit.id)),
    ),
  ];
};

function state(talk, status) {
  const cut = talk.status === "running" && status.state !== "running";
  return [plural(talk.turns.length, "turn"), " ", badge(cut ? "interrupted" : talk.status)];
}

function ending({ status, failure: failed, end_reason: reason, restarts, turns }) {
  if (failed) return failure(failed);
  if (status !== "completed") return !turns.length && empty("Nothing has been said yet.");
  const why = Object.hasOwn(ENDINGS, reason) ? ENDINGS[reason] : `Ended by ${reason}`;
  return h("p.ending", why, restarts > 0 && `, after ${plural(restarts, "restart")}`);
}

function verdicts(talk) {
  if (talk.status !== "completed") return empty("Judges read completed conversations.");
  // An observer is listed only if it failed; its notes stand under the turns.
  const labels = Object.keys({ ...talk.judges, ...talk.judge_failures });
  if (!labels.length) return empty("No judge reads this condition.");
  const verdict = (label) => {
    if (talk.judge_failures[label]) return failure(talk.judge_failures[label]);
    if (!talk.verdicts[label]) return h("span.soft", "not read yet");
    return (SUMMARIES.get(talk.judges[label]) ?? generic)(talk.verdicts[label]);
  };
  return facts(labels.map((label) => [words(label), verdict(label)]));
}

const list = (entries, line) =>
  entries.length
    ? h(
        "ul.lines",
        entries.map((entry) => h("li", line(entry))),
      )
    : h("span.soft", "none");

const SUMMARIES = new Map(
  Object.entries({
    Acceptance: ({ reactions }) => list(reactions, (r) => [badge(r.outcome), " ", r.title]),
    Aspects: ({ aspects, dropped }) => [
      list(aspects, (a) => [badge(a.sentiment), " ", a.aspect]),
      dropped > 0 && h("div.soft", `${dropped} dropped: the quote is in no turn`),
    ],
    Mentions: ({ mentions }) =>
      list(mentions, (m) => [
        m.title,
        h(
          "span.soft",
          ` ${speakerName(m.speaker)} #${m.turn + 1}`,
          m.rating !== null && `, rated ${m.rating}`,
        ),
      ]),
    ConversationAudit: ({ verdict, findings }) => [
      badge(verdict),
      findings.length > 0 &&
        list(findings, (f) => [words(f.kind), h("span.soft", ` #${f.turn + 1}`)]),
    ],
  }),
);

/** Any plug-in's verdict. */
function generic(value) {
  if (Array.isArray(value)) return list(value, generic);
  if (value === null) return h("span.soft", "–");
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value !== "object") return value;
  return facts(Object.entries(value).map(([name, inner]) => [words(name), generic(inner)]));
}
