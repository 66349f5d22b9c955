// Loads the data files, and shows the page that the address names.
"use strict";

const loads = new Map();
const waiting = new Map();

// Each data file calls this.
/** @type {(name: string, data: unknown) => void} */
function receive(name, data) {
  waiting.get(name)(data);
}

/** @type {<Data>(name: string) => Promise<Data>} */
function load(name) {
  if (!loads.has(name)) {
    loads.set(name, new Promise((resolve, reject) => {
      waiting.set(name, resolve);
      const script = document.head.appendChild(attributed(el("script"), { src: `data/${name}.js` }));
      script.onerror = () => reject(new Error(`data/${name}.js is missing. The dashboard needs its whole folder.`));
    }));
  }
  return loads.get(name);
}

// What the data leaves out for a test that never failed.
const QUIET_TEST = {
  reliability: 100, stability: 100, severity: 0, priority: null, state: "gating", would_be: "gating", flakes: 0,
  proven_flakes: 0, flake_rate: 0, flake_rate_low: 0, retry_seconds: 0, failure_groups: [], gate_changes: [],
};

/** @type {(site: Site, days: string) => Promise<Stats>} */
async function loadStats(site, days) {
  /** @type {Stats} */
  const stats = await load(`window-${days}`);
  return { ...stats, tests: stats.tests.map((test) => ({ ...QUIET_TEST, ...test, name: site.tests[test.number][0] })) };
}

/** @type {(address: string, site: Site, stats: Stats) => Content[] | Promise<Content[]>} */
function pageAt(address, site, stats) {
  const [, kind = "", key] = address.split("/");
  if (kind === "") return overviewPage(site, stats);
  if (kind === "runs") return runsPage(site);
  if (kind === "test" && site.tests[Number(key)]) return testPage(site, stats, Number(key));
  const run = site.runsById.get(Number(key));
  if (kind === "run" && run) return runPage(site, run);
  return [el("h1", "No such page"), el("p", "Its run may have been pruned. ", link("", "Go to the overview."))];
}

/** @type {(selector: string) => HTMLElement} */
const part = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));
const main = part("main");
const windowChoice = /** @type {HTMLSelectElement} */ (part("#window"));
const themeChoice = /** @type {HTMLSelectElement} */ (part("#theme"));
/** @type {({ destroy(): void } | undefined)[]} */
let charts = [];

/** @type {(error: Error) => void} */
function showFailure(error) {
  main.replaceChildren(el("h1", "This page cannot be shown"), el("p", error.message));
}

/** @type {(site: Site) => Promise<void>} */
async function show(site) {
  document.documentElement.style.colorScheme = themeChoice.value;
  const address = location.hash;
  const days = windowChoice.value;
  const page = await pageAt(address, site, await loadStats(site, days));
  if (address !== location.hash || days !== windowChoice.value) return;  // the reader has moved on
  for (const chart of charts) chart?.destroy();
  main.replaceChildren(...present(page));
  charts = [...main.querySelectorAll("canvas")].map((canvas) => chartDrawers.get(canvas)?.());
  document.title = `${part("h1").textContent} – ${site.project} – flakecov`;
  for (const tab of part("nav").querySelectorAll("a")) tab.ariaCurrent = tab.hash === (address || "#/") ? "page" : null;
}

async function start() {
  /** @type {Index} */
  const index = await load("index");
  const names = new Set();
  const site = {
    ...index,
    runsById: new Map(index.runs.map((run) => [run.id, run])),
    sharedNames: new Set(index.tests.map(([name]) => name).filter((name) => names.has(name) || !names.add(name))),
  };
  part("#project").textContent = site.project;
  part("#written").textContent = `Written on ${moment(site.time)}. All times are UTC.`;
  windowChoice.value = String(site.window);

  const redraw = () => show(site).catch(showFailure);
  windowChoice.onchange = themeChoice.onchange = matchMedia("(prefers-color-scheme: dark)").onchange = redraw;
  window.onhashchange = async () => {
    await redraw();
    main.focus();
    window.scrollTo(0, 0);
  };
  await redraw();
}

start().catch(showFailure);
