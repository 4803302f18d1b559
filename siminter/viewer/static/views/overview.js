import { h } from "../dom.js";
import {
  capital,
  compact,
  count,
  decimal,
  duration,
  percent,
  plural,
  usd,
  words,
} from "../format.js";
import {
  badge,
  bar,
  card,
  href,
  progressBar,
  side,
  speakerName,
  table,
  unitHref,
} from "../parts.js";

export const overview =
  () =>
  ({ overview: run, wall }, status) => {
    const live = status.state === "running";
    const discovery = run.kind === "discovery";
    const talks = wall.filter((talk) => talk.turns.length);
    return h(
      "div.stack",
      h(
        "div.tiles",
        Object.entries(status.progress).sort().map(work),
        time(status),
        !discovery && spend(run.spend),
      ),
      discovery &&
        card(
          "Progress",
          "Discovery has no conversations; its results are in the report.",
          grid(run),
        ),
      !discovery &&
        run.cells.length > 0 &&
        card(live ? "Results so far" : "Results", caveat(run), grid(run)),
      live && talks.length > 0 && card("Live now", more(status), h("div.wall", talks.map(glimpse))),
      run.failures.length > 0 && card("Failures", "by cause", failures(run.failures)),
      run.endpoints.length > 0 &&
        card("Endpoints", "since this launch", endpoints(run.endpoints, live)),
    );
  };

const tile = (label, figure, whole, meter, detail) =>
  h(
    "section.card.tile",
    h("h2", label),
    h("p.figure", figure, h("small", whole)),
    meter,
    h("p.soft", detail),
  );

function detail({ planned, completed, failed, running }) {
  const parts = [
    running > 0 && `${count(running)} live`,
    failed > 0 && h("span.alarm", `${count(failed)} failed`),
    planned > completed + failed + running &&
      `${count(planned - completed - failed - running)} to go`,
  ].filter(Boolean);
  return parts.length ? parts.map((part, n) => [n > 0 && " · ", part]) : "all completed";
}

const work = ([kind, progress]) =>
  tile(
    kind === "discovery" ? "Discovery runs" : `${capital(words(kind))}s`,
    count(progress.completed),
    ` of ${count(progress.planned)}`,
    progressBar(progress),
    detail(progress),
  );

function time({ state, seconds, seconds_left: left }) {
  if (state !== "running") return tile("Last launch", duration(seconds), "", bar({}), state);
  const meter = bar({ done: left === null ? 0 : seconds }, seconds + left);
  return tile("Time left", duration(left), "", meter, `${duration(seconds)} so far`);
}

function spend({ calls, tokens, usd: spent, unpriced, budget_usd: dollars, budget_tokens: limit }) {
  const used = Math.max(dollars ? spent / dollars : 0, limit ? tokens / limit : 0);
  const meter = bar({ [used > 0.9 ? "warn" : "done"]: used }, 1);
  const tokenLimit = limit ? ` of ${compact(limit)}` : "";
  const unknown = unpriced.length > 0 && ` · no price for ${unpriced.join(", ")}`;
  if (unknown && !spent) {
    return tile("Spend", compact(tokens), `${tokenLimit} tokens`, meter, [
      plural(calls, "call"),
      unknown,
    ]);
  }
  const figure = `${unknown ? "over " : ""}${usd(spent)}`;
  const about = [`${compact(tokens)}${tokenLimit} tokens · ${plural(calls, "call")}`, unknown];
  return tile("Spend", figure, dollars ? ` of ${usd(dollars)}` : " no budget", meter, about);
}

const caveat = ({ caveats }) => [
  "Means over judged conversations; the report has the intervals.",
  caveats.map((text) => [" ", h("span.badge.warn", text)]),
];

function grid({ kind, conditions, crs: systems, cells }) {
  const find = (crs, name) => cells.find((one) => one.crs === crs && one.condition === name);
  const row = (crs) =>
    h(
      "tr",
      h("th", { scope: "row" }, crs),
      conditions.map((name) =>
        h("td", { "data-condition": name }, cell(find(crs, name), kind !== "discovery")),
      ),
    );
  const head = h(
    "tr",
    h("td"),
    conditions.map((name) => h("th", { scope: "col" }, name)),
  );
  const style = `--columns: ${conditions.length}`;
  return h(
    "div.scroll",
    h("table.grid", { style }, h("thead", head), h("tbody", systems.map(row))),
  );
}

function cell(found, talks) {
  if (!found) return h("span.soft", "not planned");
  const { crs, condition, progress, results } = found;
  const result = ({ name, share, mean, n }) =>
    h(
      "span",
      { title: `Over ${plural(n, "conversation")}` },
      h("b", (share ? percent : decimal)(mean)),
      " ",
      words(name).toLowerCase(),
    );
  return h(
    "a.cell",
    talks && { href: href("feed", { crs, condition }), "data-stop": true },
    talks &&
      h(
        "span.results",
        results.length ? results.map(result) : h("span", h("b", "–"), " nothing judged"),
      ),
    progressBar(progress),
    h(
      "span.counts",
      h("span", `${count(progress.completed)} of ${count(progress.planned)}`),
      h("span", detail(progress)),
    ),
  );
}

function more({ progress }) {
  const running = Object.values(progress).reduce((sum, kind) => sum + kind.running, 0);
  return h("a", { href: href("feed") }, running ? `Follow all ${count(running)}` : "Feed");
}

function glimpse({ unit, status, turns }) {
  const where =
    unit.kind === "conversation" ? `${unit.crs} · ${unit.condition} · ${unit.opening}` : unit.kind;
  const state =
    status === "running" ? h("span", `turn ${turns.at(-1).position + 1}`) : badge(status);
  const line = ({ speaker, text }) =>
    h(
      `span.bubble.${side(speaker)}`,
      { dir: "auto", title: speakerName(speaker) },
      h("span", text.slice(0, 300)),
    );
  return h(
    "a.glimpse",
    { href: unitHref(unit), "data-stop": true },
    h("span.where", h("b", `User ${unit.user}`), h("span", where), state),
    h("span.lines", turns.map(line)),
  );
}

const failures = (groups) =>
  table(
    ["Cause", "In", "Count", "Latest message", "Examples"],
    groups.map(({ cause, stage, owner, reason, count: n, message, examples }) => [
      h("a.alarm", { href: href("feed", { cause }) }, `${owner}: ${words(reason)}`),
      words(stage),
      count(n),
      h("span.message", message),
      examples.map((unit) => [
        h("a.chip.failed", { href: unitHref(unit) }, unit.user ? `User ${unit.user}` : unit.kind),
        " ",
      ]),
    ]),
  );

function endpoints(all, live) {
  const rate = (now, limit) =>
    h(
      "span.rate",
      h(
        "span",
        live ? compact(now) : "–",
        h("span.soft", limit ? ` of ${compact(limit)}` : live && " no known limit"),
      ),
      limit && bar({ done: live ? now : 0 }, limit),
    );
  return table(
    [
      "Endpoint",
      "Requests a minute",
      "Tokens a minute",
      "In flight",
      "Queued",
      "Requests",
      "Retries",
      "Refused",
    ],
    all.map((e) => [
      [h("b", e.name), e.last_error && h("div.message.soft", `Last error: ${e.last_error}`)],
      rate(e.rpm, e.rpm_limit),
      rate(e.tpm, e.tpm_limit),
      ...[live ? e.in_flight : null, live ? e.queued : null, e.requests, e.retries, e.refusals].map(
        count,
      ),
    ]),
  );
}
