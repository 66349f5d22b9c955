// The data that dashboard.cpp and run_page.cpp write, and what the scripts in site/ pass to each other.

declare const Chart: typeof import("chart.js").Chart;

// What is false, null or empty is left out of the page.
type Content = Node | string | number | boolean | null | undefined | Content[];
type Tag = keyof HTMLElementTagNameMap;

interface Column<Row> {
  title: string;
  cell: (row: Row) => Content;
  key?: (row: Row) => string | number; // to sort by
  sign?: number; // -1 sorts downwards first
  style?: string;
}

interface Series {
  label: string;
  tone: string;
  values: (number | null)[]; // one for each week, null where nothing ran
}

// data/index.js
interface Index {
  project: string;
  time: number;
  window: number;
  tests_per_file: number;
  strip_start: number;
  runs: Run[];
  tests: [name: string, program: string][];
  weeks: SuiteWeek[];
}

interface Site extends Index {
  runsById: Map<number, Run>;
  sharedNames: Set<string>;
}

interface SuiteWeek {
  runs: number;
  flaky_runs: number;
  failing_runs: number;
  retry_seconds: number;
}

interface Run {
  id: number;
  time: number;
  kind: "run" | "stress" | "import";
  commit: string;
  branch: string;
  dirty: boolean;
  complete: boolean;
  configuration: string;
  shard: [number: number, count: number];
  seconds: number;
  blocking: number;
  showings: Record<string, number | undefined>;
}

// data/window-DAYS.js
interface Stats {
  window_days: number;
  runs: number;
  older_runs: number;
  suite: { block_chance: { no_retry: number; one_retry: number; flakecov: number }; retry_seconds: number };
  alerts: { test: string; message: string }[];
  tests: TestStats[];
}

type GateState = "gating" | "probation" | "quarantined";
type Priority = 1 | 2 | 3 | 4;

interface TestStats {
  number: number;
  name: string;
  runs: number;
  reliability: number;
  stability: number;
  severity: number;
  priority: Priority | null;
  state: GateState;
  would_be: GateState;
  clean_runs_needed?: number;
  flakes: number;
  proven_flakes: number;
  flake_rate: number;
  flake_rate_low: number;
  flake_rate_high: number;
  retry_seconds: number;
  began_to_flake?: { after: string; by: string; time: string } | null;
  quarantine?: { reason: string; owner: string; expires: string } | null;
  failure_groups: { message: string; count: number; first_seen: string; last_seen: string; last_run: number }[];
  gate_changes: { time: string; state: string; reason: string }[];
}

// data/tests-N.js holds a list of these.
interface TestPage {
  strip: string;
  weeks: [results: number, flakes: number, failures: number][];
  stress: StressResult[];
}

interface StressResult {
  run: number;
  runs: number;
  failures: number;
  low: number;
  high: number;
  cause: string;
  reproduce: string;
}

// data/run-ID.js
interface RunPage {
  base: string;
  notes: string[];
  result_count: number;
  results: Result[];
  changes: ChangeRunners[];
  diffs: { file: string; patch: string | null }[];
  newly_skipped: string[];
  vanished: string[];
}

interface Result {
  test: number;
  outcome: string;
  verdict?: string;
  blocking?: boolean;
  reason?: string;
  remedy?: string;
  rerun?: string;
  notes?: string[];
  sanitizer?: string;
  changes?: Change[];
  attempt_count: number;
  attempts?: Attempt[];
}

interface Attempt {
  outcome: string;
  seconds: number;
  strategy?: string;
  message?: string;
  output?: string;
}

interface Change {
  file: string;
  line: number;
  kind: string;
  detail: string;
}

interface ChangeRunners {
  change: Change;
  count: number;
  failed: number;
  tests: number[];
}
