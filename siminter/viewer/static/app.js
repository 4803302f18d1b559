// Routing, the header and the keys. A view is a function of its parameters that returns `draw`.

import { h, show } from "./dom.js";
import { follow } from "./live.js";
import { badge, empty, href } from "./parts.js";
import { calls } from "./views/calls.js";
import { conversation } from "./views/conversation.js";
import { feed } from "./views/feed.js";
import { overview } from "./views/overview.js";
import { user } from "./views/user.js";
import { users } from "./views/users.js";

const VIEWS = { overview, feed, conversation, calls, users, user };
const TYPING_MS = 150;
const $ = (selector) => document.querySelector(selector);
const main = $("main");

let route = {};
let status = null;
let connected = true;
let stop = () => {};

function open() {
  const [, name, query] = location.hash.match(/^#\/(\w+)\??(.*)/) ?? [];
  const view = Object.hasOwn(VIEWS, name) ? name : "overview";
  const params = Object.fromEntries(new URLSearchParams(query));
  const moved = view !== route.view || params.id !== route.params.id;
  route = { view, params };
  if (moved) {
    main.replaceChildren();
    main.focus();
    scrollTo(0, 0);
  }
  for (const link of document.querySelectorAll("header nav a")) {
    link.ariaCurrent = link.hash.startsWith(`#/${view}`) ? "page" : null;
  }

  const draw = VIEWS[view](params);
  let data = null;
  let unseen = true;
  function onMessage(message) {
    status = message.status ?? status;
    if (message.status) drawHeader();
    if (message.error) return show(main, empty(message.error));
    data = message.data ?? data;
    const showsStatus = view === "overview" || view === "conversation";
    if (data && (message.data || showsStatus)) show(main, draw(data, status));
    if (data && unseen) main.querySelector(".target")?.scrollIntoView({ block: "center" });
    unseen &&= !data;
  }
  stop();
  stop = follow(view, params, onMessage, (isUp) => {
    connected = isUp;
    drawHeader();
  });
}

function drawHeader() {
  const gone = "No connection to the viewer, so this is the last that it sent. To start it again: ";
  show(
    $("#notices"),
    !connected && h("p.notice", gone, h("code", "siminter watch RUN --web")),
    status?.waiting.map((reason) => h("p.notice", reason)),
  );
  if (!status) return;
  document.title = `${status.name} · ${route.view} · SimInter`;
  const state = connected || status.state !== "running" ? status.state : "offline";
  show($("#status"), h("span.name", status.name), badge(state));
}

/** A control's name is a parameter of the view. Changing one leads back to the first page. */
function applyControls() {
  const values = [...main.querySelectorAll("[name]")].map(({ name, value }) => [name, value]);
  location.replace(href(route.view, Object.fromEntries(values)));
}

let typing;
main.addEventListener("input", ({ target }) => {
  clearTimeout(typing);
  const apply = () => target.isConnected && applyControls();
  typing = setTimeout(apply, target.matches("input") ? TYPING_MS : 0);
});

function step(by) {
  main.querySelector("[data-holds]")?.click();
  const stops = [...main.querySelectorAll("[data-stop]")];
  const from = stops.indexOf(document.activeElement);
  stops[Math.max(0, Math.min(stops.length - 1, from + by))]?.focus();
}

addEventListener("keydown", (event) => {
  if (event.target.matches("input, select")) return event.key === "Escape" && main.focus();
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "j" || event.key === "k") return step(event.key === "j" ? 1 : -1);
  const target = $(`[data-shortcut="${CSS.escape(event.key)}"]`);
  if (!target) return;
  event.preventDefault();
  if (target.matches("input")) target.focus();
  else target.click();
});

const root = document.documentElement;
root.style.colorScheme = localStorage.theme ?? "";
$("#theme").addEventListener("click", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const other = (root.style.colorScheme || system) === "dark" ? "light" : "dark";
  root.style.colorScheme = localStorage.theme = other === system ? "" : other;
});

addEventListener("hashchange", open);
open();
