"use strict";

/** @type {(stats: Stats) => HTMLElement} */
function suiteFigures(stats) {
  const chance = stats.suite.block_chance;
  /** @type {(wanted: (test: TestStats) => boolean) => number} */
  const count = (wanted) => stats.tests.filter(wanted).length;
  return el("div.figures",
    figure("Good changes that a flake blocks", percent(chance.flakecov),
           `${percent(chance.one_retry)} with one retry, ${percent(chance.no_retry)} with none`),
    figure("Flaky tests", count((test) => test.flakes > 0), `of ${counted(stats.tests.length, "test")}`),
    figure("Time lost to retries", duration(stats.suite.retry_seconds), `in ${counted(stats.runs, "run")}`),
    figure("Tests that cannot block", count((test) => test.state !== "gating"),
           `${count((test) => test.state === "quarantined")} quarantined, ` +
           `${count((test) => test.state === "probation")} on probation`));
}

/** @type {(site: Site, stats: Stats) => HTMLElement} */
function alertList(site, stats) {
  const numbers = new Map(stats.tests.map((test) => [test.name, test.number]));
  /** @type {(name: string) => Content} */
  const subject = (name) => {
    const number = numbers.get(name);
    return number === undefined ? name : testLink(site, number);
  };
  const items = stats.alerts.map((alert) => el("li", el("span.bad", "▲ "), alert.test && [subject(alert.test), ": "], alert.message));
  const shown = 5;
  return card(`Alerts (${items.length})`,
    items.length ? el("ul", items.slice(0, shown)) : el("p.faint", "None. [alerts] in flakecov.toml sets the thresholds."),
    items.length > shown && el("details", el("summary", `${items.length - shown} more`), el("ul", items.slice(shown))));
}

/** @type {(site: Site) => HTMLElement} */
function suiteTrends(site) {
  /** @type {(value: (week: SuiteWeek) => number) => Series["values"]} */
  const weekly = (value) => site.weeks.map((week) => (week.runs ? value(week) : null));
  return el("div.columns",
    weeklyChart(site, "Share of runs, by week", percent, [
      { label: "with a flake", tone: "warn", values: weekly((week) => week.flaky_runs / week.runs) },
      { label: "with a failure", tone: "bad", values: weekly((week) => week.failing_runs / week.runs) },
    ]),
    weeklyChart(site, "Time lost to retries, by week", (minutes) => `${Number(minutes.toPrecision(3))} min`, [
      { label: "retries", tone: "link", values: weekly((week) => week.retry_seconds / 60) },
    ]));
}

/** @type {(site: Site, stats: Stats) => HTMLElement} */
function fixFirstList(site, stats) {
  /**
   * @param {string} title
   * @param {"severity" | "reliability" | "stability" | "flake_rate" | "runs" | "retry_seconds"} field
   * @param {(value: number, test: TestStats) => Content} format
   * @param {number} sign
   * @returns {Column<TestStats>}
   */
  const number = (title, field, format, sign) => (
    { title, style: "number", sign, key: (test) => test[field], cell: (test) => format(test[field], test) });
  /** @type {(value: number) => Content} */
  const severity = (value) => [attributed(el("meter"), { max: 100, low: 30, high: 30, optimum: 0, value, "aria-hidden": true }),
                               value.toFixed(0).padStart(3, "\u2007")];
  /** @type {(rate: number, test: TestStats) => Content} */
  const flakeRate = (rate, test) => [percent(rate), el("span.faint", ` (${interval(test.flake_rate_low, test.flake_rate_high)})`)];
  const table = new Table([
    { title: "Test", style: "wide", key: (test) => test.name, cell: (test) => testLink(site, test.number) },
    { title: "Priority", key: (test) => test.priority ?? 5, cell: (test) => priorityBadge(test.priority) },
    number("Severity", "severity", severity, -1),
    number("Reliability", "reliability", score, 1),
    number("Stability", "stability", score, 1),
    number("Flake rate (95%)", "flake_rate", flakeRate, -1),
    number("Runs", "runs", String, -1),
    number("Retries", "retry_seconds", duration, -1),
    { title: "Gate", key: (test) => test.state, sign: -1, cell: (test) => stateBadge(test.state) },
  ], stats.tests);

  const search = attributed(el("input"), { type: "search" });
  const priority = select(PRIORITIES);
  const state = select({ gating: "gating", probation: "probation", quarantined: "quarantined" });
  const controls = el("div.controls", el("label", "Name ", search), el("label", "Priority ", priority), el("label", "Gate ", state));
  /** @type {(choice: HTMLSelectElement, value: unknown) => boolean} */
  const allows = (choice, value) => ["", String(value)].includes(choice.value);
  controls.oninput = controls.onchange = () => table.show(stats.tests.filter((test) => (
    test.name.toLowerCase().includes(search.value.toLowerCase()) &&
    allows(priority, test.priority) && allows(state, test.state))));
  return attributed(card("Fix first", controls, table.element), { id: "fix-first" });
}

/** @type {(site: Site, stats: Stats) => Content[]} */
function overviewPage(site, stats) {
  const advice = stats.older_runs ? "Choose a longer window above." : "flakecov run and flakecov import record runs.";
  return [
    el("h1", `The last ${stats.window_days} days`),
    stats.runs ? suiteFigures(stats) : card("No runs in this window", el("p", advice)),
    suiteTrends(site),
    alertList(site, stats),
    fixFirstList(site, stats),
  ];
}
