"use strict";

/** @type {(tag: "a" | "span", letter: string) => HTMLElement} */
function showingMark(tag, letter) {
  return el(`${tag}.mark.${SHOWINGS[letter].tone}`, SHOWINGS[letter].sign);
}

/** @type {(site: Site, strip: string) => HTMLElement} */
function runStrip(site, strip) {
  const most = 135;
  const marks = [...strip].map((letter, position) => {
    if (!SHOWINGS[letter]) return null;
    const run = site.runs[site.strip_start + position];
    const title = `${SHOWINGS[letter].name}, ${moment(run.time)} ${run.commit.slice(0, 10)}`;
    // The keyboard stops only where something happened.
    return attributed(showingMark("a", letter), { href: `#/run/${run.id}`, title, "aria-label": title, tabindex: letter === "p" ? -1 : 0 });
  }).filter(Boolean).slice(-most);
  const legend = Object.entries(SHOWINGS).map(([letter, { name }]) => el("span.faint", showingMark("span", letter), ` ${name}`));
  return card(`Its last ${counted(marks.length, "run")}, oldest first`, el("div.strip", marks), el("div.controls", legend));
}

/** @type {(test: TestStats) => HTMLElement} */
function testFigures(test) {
  return el("div.figures",
    figure("Flake rate", percent(test.flake_rate),
           `${interval(test.flake_rate_low, test.flake_rate_high)} at 95% confidence`),
    figure("Reliability", score(test.reliability), `attempts agree, over ${counted(test.runs, "run")}`),
    figure("Stability", score(test.stability), `ends in a pass; ${counted(test.proven_flakes, "proven flake")}`),
    figure("Severity", test.severity.toFixed(0), `${duration(test.retry_seconds)} lost to retries`));
}

/** @type {(test: TestStats) => HTMLElement} */
function failureGroups(test) {
  const onset = test.began_to_flake;
  const range = onset?.after ? [", after ", commitCode(onset.after), " and by "] : ", at or before ";
  return card("Failures by message",
    onset && el("p", `It began to flake on ${moment(onset.time).slice(0, 10)}`, onset.by && [range, commitCode(onset.by)], "."),
    test.failure_groups.length === 0 && el("p.faint", "None in this window."),
    test.failure_groups.map((group) => el("div.item",
      el("strong", counted(group.count, "run")), `, first on ${moment(group.first_seen)}, last on `,
      link(`run/${group.last_run}`, moment(group.last_seen)), el("pre", group.message || "(no message)"))));
}

/** @type {(test: TestStats) => HTMLElement} */
function gateState(test) {
  const entry = test.quarantine;
  const needs = test.clean_runs_needed ? `It needs ${counted(test.clean_runs_needed, "more clean run")}.`
                                       : "It has run cleanly enough, and waits for more commits or days.";
  const meaning = { gating: "Its failures can block.", probation: `It cannot block yet. ${needs}`, quarantined: "It cannot block." };
  return card("Gate",
    el("p", badge(test.state === "gating" ? "good" : "info", test.state), " ", meaning[test.state]),
    entry && el("p", `${test.state === "quarantined" ? "Quarantine" : "Expired quarantine"}: ${entry.reason} ` +
                     `(owner ${entry.owner}, until ${entry.expires})`),
    test.would_be !== test.state && el("p", `With probation and demotion on, it would be on probation. ${needs}`),
    el("ul", test.gate_changes.map((change) => (
      el("li", el("span.faint", `${moment(change.time)} `), el("strong", change.state), `: ${change.reason}`)))));
}

/** @type {(site: Site, results: StressResult[]) => HTMLElement} */
function stressResults(site, results) {
  return card("Stress results",
    results.length === 0 && el("p.faint", "None. flakecov stress repeats a test, and names the cause of its failures."),
    [...results].reverse().map((result) => el("div.item",
      link(`run/${result.run}`, moment(site.runsById.get(result.run)?.time ?? "")),
      ` ${result.failures} of ${counted(result.runs, "run")} failed (${interval(result.low, result.high)} at 95%)`,
      result.cause && el("p.sentence", result.cause), result.reproduce && el("pre", result.reproduce))));
}

/** @type {(site: Site, stats: Stats, number: number) => Promise<Content[]>} */
async function testPage(site, stats, number) {
  const [name, program] = site.tests[number];
  /** @type {TestPage} */
  const page = (await load(`tests-${Math.floor(number / site.tests_per_file)}`))[number % site.tests_per_file];
  const test = stats.tests.find((each) => each.number === number);
  /** @type {(part: 1 | 2) => Series["values"]} */
  const weekly = (part) => page.weeks.map((week) => (week[0] ? week[part] / week[0] : null));
  return [
    el("div", el("h1", name), el("p.faint", test?.priority && [priorityBadge(test.priority), " "], program)),
    test ? testFigures(test) : card("No runs in this window"),
    runStrip(site, page.strip),
    el("div.columns",
      weeklyChart(site, "Rates, by week", percent, [
        { label: "flakes", tone: "warn", values: weekly(1) },
        { label: "failures", tone: "bad", values: weekly(2) },
      ]),
      test && gateState(test)),
    test && failureGroups(test),
    stressResults(site, page.stress),
  ];
}
