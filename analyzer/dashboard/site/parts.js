// What the pages are made of. Every text goes in as a text node, never as HTML.
"use strict";

// The keys are those of Showing in timeline.h. Each has a sign of its own, so that colour is never needed.
const SHOWINGS = {
  p: { sign: "✓", tone: "good", name: "passed" },
  r: { sign: "↻", tone: "warn", name: "attempts disagreed" },
  f: { sign: "≈", tone: "info", name: "flake proven by coverage" },
  x: { sign: "✕", tone: "bad", name: "failed" },
  i: { sign: "!", tone: "faint", name: "infrastructure" },
};
const PRIORITIES = { 1: "1 severe flake", 2: "2 likely a bug", 3: "3 mild flake", 4: "4 rare failure" };
const WEEK = 7 * 86400;

function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function attributed(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

const link = (route, ...children) => attributed(el("a", children), { href: `#/${route}` });
const card = (title, ...children) => el("section.card", el("h2", title), children);
const figure = (title, value, note) => el("div.figure", el("span.faint", title), el("strong", value), el("small", note));
const badge = (tone, text) => el(`span.badge.${tone}`, text);
const separated = (items, separator) => items.map((item, position) => [position > 0 && separator, item]);

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const percent = (share) => (share > 0 && share < 0.0005 ? "<0.1%" : `${(100 * share).toFixed(1)}%`);
// Rounding must not turn a test that failed into a perfect one.
const score = (value) => (value < 100 ? Math.min(value, 99.9) : value).toFixed(1);
const interval = (low, high) => `${(100 * low).toFixed(1)}–${(100 * high).toFixed(1)}%`;
const commitCode = (commit) => el("code", commit.slice(0, 10) || "no commit");

function duration(seconds) {
  if (seconds < 90) return `${seconds.toFixed(seconds < 1 && seconds > 0 ? 2 : 1)} s`;
  return seconds < 5400 ? `${(seconds / 60).toFixed(1)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

// Takes seconds since 1970 or ISO 8601, and gives UTC.
function moment(time) {
  return (new Date(typeof time === "number" ? time * 1000 : time).toJSON() ?? "").slice(0, 16).replace("T", " ");
}

function testLink(site, number) {
  const [name, program] = site.tests[number];
  return [link(`test/${number}`, name), site.sharedNames.has(name) && program && el("span.faint", ` ${program}`)];
}

function stateBadge(state) {
  return state === "gating" ? el("span.faint", state) : badge("info", state);
}

function priorityBadge(priority) {
  return priority ? badge(priority <= 2 ? "bad" : "warn", PRIORITIES[priority]) : el("span.faint", "none");
}

function select(label, choices) {
  const options = Object.entries(choices).map(([value, text]) => attributed(el("option", text), { value }));
  return el("label", `${label} `, el("select", attributed(el("option", "all"), { value: "" }), options));
}

// A column has a title, `cell` to draw a row's cell, and optionally `key` to sort by and a class.
class Table {
  static ROWS_AT_A_TIME = 100;

  constructor(columns, rows) {
    this.columns = columns;
    this.heads = columns.map((column) => this.head(column));
    this.body = el("tbody");
    this.status = attributed(el("span.faint"), { role: "status" });
    this.more = el("button", "Show more");
    this.more.onclick = () => this.draw(this.body.rows.length + Table.ROWS_AT_A_TIME);
    this.element = el("div", el("div.scroll", el("table", el("thead", el("tr", this.heads)), this.body)),
                      el("div.controls", this.status, this.more));
    this.show(rows);
  }

  head(column) {
    const head = attributed(el(`th.${column.style ?? "plain"}`, column.key ? el("button", column.title) : column.title),
                            { scope: "col" });
    if (column.key) head.firstChild.onclick = () => this.sortBy(column, head);
    return head;
  }

  sortBy(column, head) {
    this.order = { key: column.key, sign: this.order?.key === column.key ? -this.order.sign : column.sign ?? 1 };
    for (const other of this.heads) other.removeAttribute("aria-sort");
    head.setAttribute("aria-sort", this.order.sign > 0 ? "ascending" : "descending");
    this.show(this.rows);
  }

  show(rows) {
    const { key, sign } = this.order ?? {};
    this.rows = key ? [...rows].sort((a, b) => sign * ((key(a) > key(b)) - (key(a) < key(b)))) : rows;
    this.draw(Table.ROWS_AT_A_TIME);
  }

  draw(count) {
    const cells = (row) => this.columns.map((column) => el(`td.${column.style ?? "plain"}`, column.cell(row)));
    this.body.replaceChildren(...this.rows.slice(0, count).map((row) => el("tr", cells(row))));
    this.status.textContent = `${this.body.rows.length} of ${this.rows.length.toLocaleString("en")}`;
    this.more.hidden = count >= this.rows.length;
  }
}

// A canvas cannot read a style sheet, so it is given the colours of the present theme.
function themeColour(name) {
  const probe = document.body.appendChild(el("span"));
  probe.style.color = `var(--${name})`;
  const colour = getComputedStyle(probe).color;
  probe.remove();
  return colour;
}

// A series has a label, a tone and a value for each week, null where nothing ran. Dashes and point shapes tell series
// apart, and the same numbers stand in a table.
function weeklyChart(site, title, format, series) {
  const labels = site.weeks.map((_, week) => moment(site.time - (site.weeks.length - 1 - week) * WEEK).slice(5, 10));
  const canvas = attributed(el("canvas"), { role: "img", "aria-label": `${title}. The table below has its numbers.` });
  const holder = el("div.chart", canvas);
  const ticks = { color: themeColour("faint"), maxRotation: 0, maxTicksLimit: 7 };
  const datasets = series.map(({ label, tone, values }, position) => ({
    label, data: values, borderColor: themeColour(tone), backgroundColor: themeColour(tone), borderWidth: 2,
    borderDash: position ? [5, 4] : [], pointStyle: position ? "triangle" : "circle", pointRadius: 3.5, clip: 6,
  }));
  holder.drawChart = () => new Chart(canvas, {
    type: "line",
    data: { labels, datasets },
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "index", intersect: false },
      scales: {
        x: { ticks, grid: { display: false } },
        y: { min: 0, ticks: { ...ticks, maxTicksLimit: 5, callback: format }, grid: { color: themeColour("line"), drawBorder: false } },
      },
      plugins: {
        legend: { align: "end", labels: { color: ticks.color, usePointStyle: true, boxWidth: 7, boxHeight: 7 } },
        tooltip: { callbacks: { label: (point) => `${point.dataset.label}: ${format(point.raw)}` } },
      },
    },
  });
  const columns = series.map(({ label, values }) => (
    { title: label, style: "number", cell: (week) => (values[week] === null ? "no runs" : format(values[week])) }));
  const table = new Table([{ title: "Week ending", cell: (week) => labels[week] }, ...columns], [...labels.keys()]);
  return card(title, holder, el("details", el("summary.faint", "As a table"), table.element));
}
