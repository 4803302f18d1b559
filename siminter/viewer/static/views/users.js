import { h } from "../dom.js";
import { count, percent, plural, words } from "../format.js";
import { button, empty, href, progressBar, searchBox, table } from "../parts.js";

export const users = (params) => (data) => {
  const start = Number(params.start ?? 0);
  const page = (at) => href("users", { search: params.search, start: Math.max(0, at) || "" });
  const next = start + data.window;
  const headings = ["User", "Conversations", "Likes", "Acceptance", "Pickiness", "Asks by"];
  return [
    h(
      "div.toolbar",
      searchBox(params.search, "Find a user"),
      h("span.soft", plural(data.total, "user")),
      h(
        "div.group",
        button("Previous", start > 0 && page(start - data.window), "["),
        button("Next", next < data.total && page(next), "]"),
      ),
    ),
    data.total ? h("div.card", table(headings, data.users.map(row))) : empty("No user matches."),
  ];
};

function row({ user, statistics, conversations }) {
  const planned = Object.values(conversations).reduce((a, b) => a + b, 0);
  return [
    h("a", { href: href("user", { id: user }), "data-stop": true }, h("b", user)),
    h(
      "span.rate",
      `${count(conversations.completed ?? 0)} of ${count(planned)}`,
      progressBar({ ...conversations, planned }),
    ),
    Object.keys(statistics?.liked_genres ?? {})
      .slice(0, 3)
      .join(", "),
    percent(statistics?.acceptance_rate),
    count(statistics?.pickiness),
    words(statistics?.reference_style),
  ];
}
