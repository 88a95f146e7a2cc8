// Chooses the view by the address, and keeps it fresh.

import { badge, bar, bytes, count, duration, killButton, make, percent, table, tile, time, update } from "./elements.js";
import { drawEdges, queryView } from "./query.js";

function queriesView({ version, uptime, sessions, memory, cache, queries }) {
  const [active, recent] = [queries.filter((query) => query.active), queries.filter((query) => !query.active)];
  const lookups = cache.hits + cache.misses;
  const row = (query) => [
    badge(query.state),
    make("a.statement", { href: `/query/${encodeURIComponent(query.id)}` }, query.sql),
    query.user,
    time(query.started),
    duration(query.seconds),
  ];
  const headings = ["State", "Statement", "User", "Started", "Time#"];
  return [
    make(
      "div.tiles",
      tile("Running", count(active.length), make("small", `${count(sessions)} open sessions`)),
      tile("Query memory", bytes(memory.reserved), bar(memory.reserved / memory.limit), make("small", `of ${bytes(memory.limit)}`)),
      tile("Column cache", bytes(cache.bytes), bar(cache.bytes / memory.limit), make("small", lookups ? `${percent(cache.hits / lookups)} of reads found in it` : "not used yet")),
      tile("Up", duration(uptime), make("small", `Skep ${version}`)),
    ),
    make("h2", "Running"),
    table([...headings, "Progress", ""], active.map((query) => [...row(query), bar(query.progress ?? 0), killButton(query.id)]), "Nothing is running."),
    make("h2", "Recent"),
    table(headings, recent.map(row), "No statement has run yet."),
  ];
}

function sessionsView({ total, sessions }) {
  const rows = sessions.map((it) => [it.user, it.role, it.address, it.database, time(it.opened), duration(it.idle), count(it.operations)]);
  return [
    title("Sessions", sessions.length, total),
    table(["User", "Role", "From", "Database", "Opened", "Idle#", "Open operations#"], rows, "No session is open."),
  ];
}

function tablesView({ databases, database, total, tables }) {
  const link = (name) => make(name === database ? "a.current" : "a", { href: `/tables?${new URLSearchParams({ database: name })}` }, name);
  const column = ([name, type]) => make("div", `${name} `, make("span.muted", type));
  const rows = tables.map((it) => [
    make("strong", it.name),
    it.kind,
    make("details", make("summary", count(it.columns.length)), it.columns.map(column)),
    it.partitionColumns.map(column),
    it.serde,
    it.owner,
    make("code.path", it.location),
  ]);
  return [
    title("Tables", tables.length, total),
    make("nav.chips", databases.map(link)),
    table(["Name", "Kind", "Columns", "Partitioned by", "SerDe", "Owner", "Location"], rows, "This database has no tables."),
  ];
}

function title(text, shown, total) {
  return make("div.title", make("h1", text), make("span.muted", shown < total ? `the first ${count(shown)} of ${count(total)}` : count(total)));
}

const section = location.pathname.split("/")[1] || "queries";
const view = { queries: queriesView, query: queryView, sessions: sessionsView, tables: tablesView }[section];
// Built on the origin, since fetch refuses an address that has inherited a user and password.
const api = (path) => new URL(`/api${path}`, location.origin);
const source = api(section === "queries" ? "/queries" : location.pathname + location.search);
const notice = document.querySelector("#notice");

/** Returns the milliseconds until the next refresh, or nothing once the view can no longer change. */
async function refresh() {
  const response = await fetch(source);
  const data = response.ok && (await response.json());
  update(document.querySelector("main"), make("main", data ? view(data) : make("p.card.empty", await response.text())));
  drawEdges();
  if (section === "query") return data.active && 300;
  return section === "tables" ? 10_000 : 1000;
}

async function keepFresh() {
  let pause = 2000;
  try {
    pause = await refresh();
    notice.textContent = "";
  } catch {
    notice.textContent = "The server does not answer; trying again";
  }
  if (pause) setTimeout(() => requestAnimationFrame(keepFresh), pause);
}

// A refresh can put another query under the pointer, so the one to kill is chosen before the question is asked.
document.addEventListener("click", async ({ target }) => {
  const id = target.dataset.kill;
  if (id && confirm(`Kill ${id}?`)) await fetch(api(`/query/${encodeURIComponent(id)}/kill`), { method: "POST" });
});
addEventListener("resize", drawEdges);
document.querySelector(`header nav a[href="/${section.startsWith("quer") ? "" : section}"]`).classList.add("current");
keepFresh();
