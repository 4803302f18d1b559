import { h } from "../dom.js";
import { latency, words } from "../format.js";
import { itemLink, side, speakerName } from "../parts.js";

/** Marked turns as a chat. `target` is the turn that the address points at. */
export const chat = (turns, items, target) =>
  h(
    "ol.chat",
    turns.map((turn, n) => message(turn, items, n, n === target)),
  );

function message(turn, items, n, isTarget) {
  const classes = [side(turn.speaker), isTarget && "target", turn.dropped && "dropped"];
  const seconds = turn.seconds === null ? "" : ` · ${latency(turn.seconds)}`;
  return h(
    "li",
    { class: classes.filter(Boolean).join(" "), tabindex: -1, "data-stop": true },
    h(
      "div.who",
      h("b", speakerName(turn.speaker)),
      ` #${n + 1}${seconds}`,
      turn.dropped && " · dropped",
    ),
    h(
      "div.bubble",
      { dir: "auto" },
      turn.pieces.map((one) => piece(one, turn.marks, items)),
    ),
    h(
      "div.marks",
      turn.unplaced.map((id) => h("span.mark.plain", itemLink(items[id]))),
      turn.marks.map(({ tone, by, label }) =>
        h(`span.mark.${tone}`, h("small", words(by)), " ", label),
      ),
    ),
  );
}

function piece({ text, item, marks: numbers }, marks, items) {
  const content = item === null ? text : itemLink(items[item], text);
  if (!numbers.length) return content;
  const quoting = numbers.map((n) => marks[n]);
  const { tone } = quoting.find((mark) => mark.tone === "warn") ?? quoting[0];
  const title = quoting.map(({ by, label }) => `${by}: ${label}`).join("\n");
  return h(`mark.${tone}`, { title }, content);
}
