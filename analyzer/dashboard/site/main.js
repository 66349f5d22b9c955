// Loads the data files, and shows the page that the address names.
"use strict";

const loads = new Map();
const waiting = new Map();

// Each data file calls this.
function receive(name, data) {
  waiting.get(name)(data);
}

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

async function loadStats(site, days) {
  const stats = await load(`window-${days}`);
  return { ...stats, tests: stats.tests.map((test) => ({ ...QUIET_TEST, name: site.tests[test.number][0], ...test })) };
}

function pageAt(address, site, stats) {
  const [, kind = "", key] = address.split("/");
  if (kind === "") return overviewPage(site, stats);
  if (kind === "runs") return runsPage(site);
  if (kind === "test" && site.tests[Number(key)]) return testPage(site, stats, Number(key));
  if (kind === "run" && site.runsById.has(Number(key))) return runPage(site, stats, Number(key));
  return [el("h1", "No such page"), el("p", "Its run may have been pruned. ", link("", "Go to the overview."))];
}

const main = document.querySelector("main");
const windowChoice = document.getElementById("window");
const themeChoice = document.getElementById("theme");
let charts = [];

function showFailure(error) {
  main.replaceChildren(el("h1", "This page cannot be shown"), el("p", error.message));
}

async function show(site) {
  document.documentElement.style.colorScheme = themeChoice.value;
  const address = location.hash;
  const days = windowChoice.value;
  const page = await pageAt(address, site, await loadStats(site, days));
  if (address !== location.hash || days !== windowChoice.value) return;  // the reader has moved on
  for (const chart of charts) chart.destroy();
  main.replaceChildren(...present(page));
  charts = [...main.querySelectorAll(".chart")].map((holder) => holder.drawChart());
  document.title = `${main.querySelector("h1").textContent} – ${site.project} – flakecov`;
  for (const tab of document.querySelectorAll("nav a")) tab.ariaCurrent = tab.hash === (address || "#/") ? "page" : null;
}

async function start() {
  const site = await load("index");
  site.runsById = new Map(site.runs.map((run) => [run.id, run]));
  const names = new Set();
  site.sharedNames = new Set(site.tests.map(([name]) => name).filter((name) => names.has(name) || !names.add(name)));
  document.getElementById("project").textContent = site.project;
  document.getElementById("written").textContent = `Written on ${moment(site.time)}. All times are UTC.`;
  windowChoice.value = site.window;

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
