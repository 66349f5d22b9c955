// What the pages are made of. Every text goes in as a text node, never as HTML.
"use strict";

// The keys are those of Showing in timeline.h. Each has a sign of its own, so that colour is never needed.
/** @type {Record<string, { sign: string, tone: string, name: string }>} */
const SHOWINGS = {
  p: { sign: "✓", tone: "good", name: "passed" },
  r: { sign: "↻", tone: "warn", name: "attempts disagreed" },
  f: { sign: "≈", tone: "info", name: "flake proven by coverage" },
  x: { sign: "✕", tone: "bad", name: "failed" },
  i: { sign: "!", tone: "faint", name: "infrastructure" },
};
const PRIORITIES = { 1: "1 severe flake", 2: "2 likely a bug", 3: "3 mild flake", 4: "4 rare failure" };
const WEEK = 7 * 86400;

/**
 * @template {Tag} Name
 * @param {Name | `${Name}.${string}`} selector a tag and its classes
 * @param {...Content} children
 */
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(/** @type {Name} */ (tag));
  element.classList.add(...classes);
  element.append(...present(children));
  return element;
}

/** @type {(children: Content[]) => (Node | string)[]} */
function present(children) {
  return children.flatMap((child) => {
    if (Array.isArray(child)) return present(child);
    if (child instanceof Node) return [child];
    return child || child === 0 ? [String(child)] : [];
  });
}

/** @type {<E extends Element>(element: E, attributes: Record<string, string | number | boolean>) => E} */
function attributed(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

/** @type {(route: string, ...children: Content[]) => HTMLElement} */
const link = (route, ...children) => attributed(el("a", children), { href: `#/${route}` });
/** @type {(title: string, ...children: Content[]) => HTMLElement} */
const card = (title, ...children) => el("section.card", el("h2", title), children);
/** @type {(title: string, value: Content, note: string) => HTMLElement} */
const figure = (title, value, note) => el("div.figure", el("span.faint", title), el("strong", value), el("small", note));
/** @type {(tone: string, text: string) => HTMLElement} */
const badge = (tone, text) => el(`span.badge.${tone}`, text);
/** @type {(items: Content[], separator: string) => Content} */
const separated = (items, separator) => items.map((item, position) => [position > 0 && separator, item]);

/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
/** @type {(share: number) => string} */
const percent = (share) => (share > 0 && share < 0.0005 ? "<0.1%" : `${(100 * share).toFixed(1)}%`);
// Rounding must not turn a test that failed into a perfect one.
/** @type {(value: number) => string} */
const score = (value) => (value < 100 ? Math.min(value, 99.9) : value).toFixed(1);
/** @type {(low: number, high: number) => string} */
const interval = (low, high) => `${(100 * low).toFixed(1)}–${(100 * high).toFixed(1)}%`;
/** @type {(commit: string) => HTMLElement} */
const commitCode = (commit) => el("code", commit.slice(0, 10) || "no commit");

/** @type {(seconds: number) => string} */
function duration(seconds) {
  if (seconds < 90) return `${seconds.toFixed(seconds < 1 && seconds > 0 ? 2 : 1)} s`;
  return seconds < 5400 ? `${(seconds / 60).toFixed(1)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

// Takes seconds since 1970 or ISO 8601, and gives UTC.
/** @type {(time: number | string) => string} */
function moment(time) {
  return (new Date(typeof time === "number" ? time * 1000 : time).toJSON() ?? "").slice(0, 16).replace("T", " ");
}

/** @type {(site: Site, number: number) => Content} */
function testLink(site, number) {
  const [name, program] = site.tests[number];
  return [link(`test/${number}`, name), site.sharedNames.has(name) && program && el("span.faint", ` ${program}`)];
}

/** @type {(state: GateState) => HTMLElement} */
function stateBadge(state) {
  return state === "gating" ? el("span.faint", state) : badge("info", state);
}

/** @type {(priority: Priority | null) => HTMLElement} */
function priorityBadge(priority) {
  return priority ? badge(priority <= 2 ? "bad" : "warn", PRIORITIES[priority]) : el("span.faint", "none");
}

/** @type {(choices: Record<string, string>) => HTMLSelectElement} */
function select(choices) {
  const options = Object.entries(choices).map(([value, text]) => attributed(el("option", text), { value }));
  return el("select", attributed(el("option", "all"), { value: "" }), options);
}

/** @template Row */
class Table {
  static ROWS_AT_A_TIME = 100;

  /** @type {{ key: (row: Row) => string | number, sign: number } | undefined} */
  order;

  /**
   * @param {Column<Row>[]} columns
   * @param {Row[]} rows
   */
  constructor(columns, rows) {
    this.columns = columns;
    this.rows = rows;
    this.heads = columns.map((column) => this.head(column));
    this.body = el("tbody");
    this.status = attributed(el("span.faint"), { role: "status" });
    this.more = el("button", "Show more");
    this.more.onclick = () => this.draw(this.body.rows.length + Table.ROWS_AT_A_TIME);
    this.element = el("div", el("div.scroll", el("table", el("thead", el("tr", this.heads)), this.body)),
                      el("div.controls", this.status, this.more));
    this.show(rows);
  }

  /** @param {Column<Row>} column */
  head({ title, key, sign = 1, style = "plain" }) {
    const button = el("button", title);
    const head = attributed(el(`th.${style}`, key ? button : title), { scope: "col" });
    if (key) button.onclick = () => this.sortBy(key, sign, head);
    return head;
  }

  /** @type {(key: (row: Row) => string | number, firstSign: number, head: HTMLElement) => void} */
  sortBy(key, firstSign, head) {
    this.order = { key, sign: this.order?.key === key ? -this.order.sign : firstSign };
    for (const other of this.heads) other.removeAttribute("aria-sort");
    head.setAttribute("aria-sort", this.order.sign > 0 ? "ascending" : "descending");
    this.show(this.rows);
  }

  /** @param {Row[]} rows */
  show(rows) {
    const { key, sign = 1 } = this.order ?? {};
    this.rows = key ? [...rows].sort((a, b) => sign * (Number(key(a) > key(b)) - Number(key(a) < key(b)))) : rows;
    this.draw(Table.ROWS_AT_A_TIME);
  }

  /** @param {number} count */
  draw(count) {
    /** @type {(row: Row) => Content} */
    const cells = (row) => this.columns.map((column) => el(`td.${column.style ?? "plain"}`, column.cell(row)));
    this.body.replaceChildren(...this.rows.slice(0, count).map((row) => el("tr", cells(row))));
    this.status.textContent = `${this.body.rows.length} of ${this.rows.length.toLocaleString("en")}`;
    this.more.hidden = count >= this.rows.length;
  }
}

// A canvas cannot read a style sheet, so it is given the colours of the present theme.
/** @type {(name: string) => string} */
function themeColour(name) {
  const probe = document.body.appendChild(el("span"));
  probe.style.color = `var(--${name})`;
  const colour = getComputedStyle(probe).color;
  probe.remove();
  return colour;
}

// A chart can be drawn only once its canvas is in the page.
/** @type {WeakMap<Element, () => { destroy(): void }>} */
const chartDrawers = new WeakMap();

// Dashes and point shapes tell series apart, and the same numbers stand in a table.
/** @type {(site: Site, title: string, format: (value: number) => string, series: Series[]) => HTMLElement} */
function weeklyChart(site, title, format, series) {
  const labels = site.weeks.map((_, week) => moment(site.time - (site.weeks.length - 1 - week) * WEEK).slice(5, 10));
  const canvas = attributed(el("canvas"), { role: "img", "aria-label": `${title}. The table below has its numbers.` });
  const holder = el("div.chart", canvas);
  const ticks = { color: themeColour("faint"), maxRotation: 0, maxTicksLimit: 7 };
  const datasets = series.map(({ label, tone, values }, position) => ({
    label, data: values, borderColor: themeColour(tone), backgroundColor: themeColour(tone), borderWidth: 2,
    borderDash: position ? [5, 4] : [], pointStyle: position ? "triangle" : "circle", pointRadius: 3.5, clip: 6,
  }));
  chartDrawers.set(canvas, () => new Chart(canvas, {
    type: "line",
    data: { labels, datasets },
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "index", intersect: false },
      scales: {
        x: { ticks, grid: { display: false } },
        y: { min: 0, ticks: { ...ticks, maxTicksLimit: 5, callback: (value) => format(Number(value)) }, grid: { color: themeColour("line"), drawBorder: false } },
      },
      plugins: {
        legend: { align: "end", labels: { color: ticks.color, usePointStyle: true, boxWidth: 7, boxHeight: 7 } },
        tooltip: { callbacks: { label: (point) => `${point.dataset.label}: ${format(point.parsed.y)}` } },
      },
    },
  }));
  /** @type {Column<number>[]} */
  const columns = series.map(({ label, values }) => {
    const texts = values.map((value) => (value === null ? "no runs" : format(value)));
    return { title: label, style: "number", cell: (week) => texts[week] };
  });
  const table = new Table([{ title: "Week ending", cell: (week) => labels[week] }, ...columns], [...labels.keys()]);
  return card(title, holder, el("details", el("summary.faint", "As a table"), table.element));
}
