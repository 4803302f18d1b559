import { h } from "../dom.js";
import { words } from "../format.js";
import { button, empty, href, searchBox, side, speakerName, unitHref } from "../parts.js";

const LABELS = {
  crs: "CRS",
  condition: "Condition",
  opening: "Opening",
  outcome: "Outcome",
  flag: "Audit flag",
  kind: "Kind",
};
const SHOWN = 600; // characters of a turn; its conversation has the rest

export function feed(params) {
  const { before, after, ...filters } = params;
  const live = before === undefined && after === undefined;
  let rows = []; // newest first, and never more than the window
  let size, choices;

  return (data, status) => {
    if (data.turns) [rows, size, choices] = [[], data.window, data.choices];
    const fresh = (data.turns ?? data.news).map((turn) => [turn[0], row(turn, filters.search)]);
    rows = [...rows, ...fresh].sort(([a], [b]) => b - a).slice(0, size);

    const [newest, oldest] = [rows[0]?.[0], rows.at(-1)?.[0]];
    const page = (cursor) => href("feed", { ...filters, ...cursor });
    const full = rows.length === size;
    const pause = live
      ? button("Pause", page({ before: (newest ?? 0) + 1 }), "p", { "data-holds": true })
      : button("Resume", page(), "p", { class: "primary" });
    const hasNewer = !live && newest && (full || after === undefined);
    const hasOlder = oldest && (full || after !== undefined);
    const filtered = Object.keys(filters).length > 0;
    return [
      h(
        "div.toolbar",
        searchBox(filters.search, "Search turns"),
        h(
          "div.group",
          button("Newer", hasNewer && page({ after: newest }), "["),
          button("Older", hasOlder && page({ before: oldest }), "]"),
        ),
        pause,
      ),
      h(
        "div.toolbar",
        Object.entries(LABELS).map(([name, label]) =>
          select(name, label, choices[name], filters[name]),
        ),
        h("input.user", {
          name: "user",
          value: filters.user ?? "",
          placeholder: "User",
          "aria-label": "User",
        }),
        filters.cause && select("cause", "Failure", [], filters.cause),
        filtered && h("a", { href: href("feed") }, "Clear"),
      ),
      h(
        "div.card.feed",
        rows.map(([, element]) => element),
      ),
      !rows.length && empty(nothing(filtered, after, live && status.state === "running")),
    ];
  };
}

function nothing(filtered, after, yet) {
  if (after !== undefined) return "There is no newer turn.";
  return `${filtered ? "No turn matches" : "Nothing has been said"}${yet ? " yet" : ""}.`;
}

function select(name, label, values, chosen = "") {
  const option = (value) =>
    h("option", { value, selected: value === chosen }, value ? words(value) : label);
  const options = [...new Set(["", ...values, chosen])].map(option);
  return h("select", { name, "aria-label": label, class: chosen ? "chosen" : null }, options);
}

function row([id, position, speaker, text, key, kind, user, condition, crs, opening], search) {
  const where = kind === "conversation" ? [crs, condition, opening].join(" · ") : kind;
  return h(
    `a.turn.${side(speaker)}`,
    {
      href: unitHref({ id: key, kind, user }, position),
      "data-key": `${id} ${search}`,
      "data-stop": true,
    },
    h("span.where", h("b", `User ${user}`), " ", where),
    h("span.who", h("b", speakerName(speaker)), ` #${position + 1}`),
    h("span.said", { dir: "auto" }, highlight(text, search)),
  );
}

/** The start of the text, or the part of a long one that holds the match. */
function highlight(text, search) {
  const cut = (part) => (part.length > SHOWN ? `${part.slice(0, SHOWN)}…` : part);
  const fold = (part) => part.toLowerCase().replaceAll("’", "'");
  const start = search ? fold(text).indexOf(fold(search)) : -1;
  if (start < 0) return cut(text);
  const stop = start + search.length;
  const lead = start > SHOWN ? `…${text.slice(start - SHOWN / 2, start)}` : text.slice(0, start);
  return [lead, h("mark.warn", text.slice(start, stop)), cut(text.slice(stop))];
}
