"use strict";

/** @type {Record<string, string | undefined>} */
const VERDICT_TONES = { flaky: "info", "flaky-on-retry": "warn", "likely-flaky": "warn", infrastructure: "faint" };

/** @type {(run: Run) => HTMLElement} */
function runResult(run) {
  if (!run.complete) return badge("faint", "interrupted");
  if (run.blocking) return badge("bad", `✕ ${run.blocking} blocking`);
  if (run.kind === "import") return run.showings.x ? badge("bad", "✕ failed") : badge("good", "✓ passed");
  return badge("good", "✓ nothing blocks");
}

/** @type {(run: Run) => string} */
function runTraits(run) {
  return present([run.kind !== "run" && run.kind, run.branch, run.dirty && "uncommitted edits",
                  run.shard[1] > 1 && `shard ${run.shard.join("/")}`, run.configuration]).join(" · ");
}

/** @type {(run: Run, letters: string) => number} */
const tally = (run, letters) => [...letters].reduce((sum, letter) => sum + (run.showings[letter] ?? 0), 0);

/** @type {(site: Site) => Content[]} */
function runsPage(site) {
  /** @type {(title: string, letters: string) => Column<Run>} */
  const count = (title, letters) => (
    { title, style: "number", sign: -1, key: (run) => tally(run, letters), cell: (run) => tally(run, letters) });
  const table = new Table([
    { title: "Started (UTC)", key: (run) => run.time, cell: (run) => link(`run/${run.id}`, moment(run.time)) },
    { title: "Result", key: (run) => run.blocking, sign: -1, cell: runResult },
    { title: "Commit", style: "wide", cell: (run) => [commitCode(run.commit), el("span.faint", ` ${runTraits(run)}`)] },
    count("Passed", "p"), count("Flakes", "rf"), count("Failed", "x"), count("Infrastructure", "i"),
    { title: "Time", style: "number", sign: -1, key: (run) => run.seconds, cell: (run) => duration(run.seconds) },
  ], [...site.runs].reverse());
  return [el("h1", "Runs"), el("section.card", table.element)];
}

/** @type {(change: Change) => HTMLElement} */
const placeOf = (change) => el("code", change.file + (change.line ? `:${change.line}` : ""));

/** @type {(attempt: Attempt, position: number) => HTMLElement} */
function attemptItem(attempt, position) {
  const facts = present([attempt.outcome, duration(attempt.seconds), attempt.strategy]).join(", ");
  return el("div", `Attempt ${position + 1}: ${facts}`, (attempt.output || attempt.message) && el("pre", attempt.output || attempt.message));
}

/** @type {(site: Site, result: Result) => HTMLElement} */
function verdictItem(site, result) {
  const attempts = result.attempts ?? [];
  const message = attempts.find((attempt) => attempt.message)?.message;
  return el("div.item",
    el("h3", badge(VERDICT_TONES[result.verdict ?? ""] ?? "bad", result.verdict ?? result.outcome), " ",
       testLink(site, result.test), result.blocking && el("span.bad", " blocks")),
    [result.reason, result.remedy, ...(result.notes ?? [])].map((text) => text && el("p.sentence", text)),
    result.changes && result.changes.length > 1 && el("p", "It ran ", separated(result.changes.map(placeOf), ", ")),
    message && el("pre", message),
    result.sanitizer && el("pre", result.sanitizer),
    el("details", el("summary.faint", counted(result.attempt_count, "attempt")), attempts.map(attemptItem),
       result.rerun && ["To run it again:", el("pre", result.rerun)]));
}

/** @type {(site: Site, runners: ChangeRunners) => HTMLElement} */
function whoRan(site, { change, count, failed, tests }) {
  const what = el("span.faint", ` (${present([change.kind, change.detail]).join(": ")})`);
  if (count === 0) return el("div", badge("warn", "○ no test ran this"), what);
  const list = el("details",
    el("summary", badge(failed ? "bad" : "good", `● run by ${counted(count, "test")}${failed ? `, ${failed} failed` : ""}`), what),
    separated(tests.map((number) => testLink(site, number)), ", "), count > tests.length && ` and ${count - tests.length} more`);
  list.open = failed > 0;
  return list;
}

// Takes the changes that lie on the patch's lines out of `unplaced`.
/** @type {(site: Site, file: string, patch: string, unplaced: Set<ChangeRunners>) => HTMLElement} */
function diffTable(site, file, patch, unplaced) {
  const changesByLine = Map.groupBy([...unplaced].filter(({ change }) => change.file === file), ({ change }) => change.line);
  /** @type {(style: string, line: number | "", ...content: Content[]) => HTMLElement} */
  const row = (style, line, ...content) => el(`tr.${style}`, el("td.number.faint", line), el("td.wide", content));
  const rows = [];
  let line = null;
  for (const text of patch.split("\n")) {
    const hunk = /^@@ -\S+ \+(\d+)/.exec(text);
    if (hunk) line = Number(hunk[1]);
    if (line === null || text === "") continue;
    if (hunk || "-\\".includes(text[0])) {
      rows.push(row(text[0] === "-" ? "removed" : "hunk", "", text));
      continue;
    }
    rows.push(row(text[0] === "+" ? "added" : "context", line, text));
    for (const entry of changesByLine.get(line++) ?? []) {
      rows.push(row("runners", "", whoRan(site, entry)));
      unplaced.delete(entry);
    }
  }
  return el("table.diff", rows);
}

/** @type {(site: Site, page: RunPage) => HTMLElement} */
function changeCard(site, page) {
  const unplaced = new Set(page.changes);
  const files = page.diffs.map((diff) => [
    el("h3", el("code", diff.file)),
    diff.patch === null ? el("p.faint", "This diff is too long to show.") : diffTable(site, diff.file, diff.patch, unplaced),
  ]);
  const others = new Table([
    { title: "Place", cell: (entry) => placeOf(entry.change) },
    { title: "Who ran it", style: "wide", cell: (entry) => whoRan(site, entry) },
  ], [...unplaced]);
  return card("The change, and who ran it", files, unplaced.size > 0 && [el("h3", "Changed outside these lines"), others.element]);
}

/** @type {(site: Site, run: Run) => Promise<Content[]>} */
async function runPage(site, run) {
  /** @type {RunPage} */
  const page = await load(`run-${run.id}`);
  /** @type {(title: string, list: string[]) => Content} */
  const names = (title, list) => list.length > 0 && card(title, el("p", list.join(", ")));
  const hidden = page.result_count - page.results.length;
  return [
    el("div", el("h1", `Run of ${moment(run.time)}`),
       el("p", runResult(run), " ", commitCode(run.commit), page.base && [" against ", commitCode(page.base)], el("span.faint", ` ${runTraits(run)}`))),
    el("div.figures",
      figure("Passed", tally(run, "p"), `in ${duration(run.seconds)}`),
      figure("Flakes", tally(run, "rf"), `${tally(run, "f")} proven by coverage`),
      figure("Failed", tally(run, "x"), `and ${tally(run, "i")} through infrastructure`),
      figure("Skipped or not run", tally(run, "-"), "")),
    page.notes.length > 0 && card("Notes", page.notes.map((note) => el("p", note))),
    card("Verdicts", page.results.length ? page.results.map((result) => verdictItem(site, result)) : el("p.faint", "No test failed."),
         hidden > 0 && el("p.faint", `And ${hidden} more.`)),
    names("Newly skipped", page.newly_skipped),
    names("Vanished", page.vanished),
    page.changes.length + page.diffs.length > 0 && changeCard(site, page),
  ];
}
