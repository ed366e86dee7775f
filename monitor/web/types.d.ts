// What the pages are given: monitor/report/results.cpp makes Results, and proto/live.proto declares Live.
declare const Chart: typeof import("chart.js").Chart;
type ChartConfig = import("chart.js").ChartConfiguration;
type Line = import("chart.js").ChartDataset<"line", Plotted[]>;

type Value = string | number | boolean | null;
type Row = Record<string, Value>;
type Child = Node | string | null | undefined | false;

interface Table {
  columns: string[];
  rows: Value[][];
}

interface Plotted {
  x: number;
  y: number;
  tip?: string[];
}

interface Unit {
  name: string;
  size: number;
}

interface Metric {
  name: string;
  label: string;
}

interface Host {
  name: string;
  machine: string;
  kernel: string;
  cpu_model: string;
  cores: number;
  cpu_quota_cores: number | null;
  memory_bytes: number;
  rmem_max_bytes: number;
  wmem_max_bytes: number;
  interface: string;
  agent_version: string;
}

interface HostShare {
  host: string;
  complete: number;
  incomplete: number;
  quartiles: number[];
}

interface Diagnosis {
  phase: string;
  cause: string;
  evidence: string;
  remedy: string;
  matches_missing: number;
  gaps: { host: string; peer_host: string; matches_missing: number; example: string }[];
}

interface Run {
  id: number;
  point: number;
  repetition: number;
  attempt: number;
  status: string;
  reason: string;
  saturated: boolean;
  headline: number | null;
  diagnosis?: Diagnosis | null;
  log_groups?: { text: string; lines: number; participants: number }[];
  distribution?: HostShare[];
}

interface Results {
  campaign: {
    name: string;
    test: string;
    lab: string;
    version: string;
    started_unix_s: number;
    text: string;
    sets: string[];
    warnings: string[];
    search: boolean;
    keys: string[];
    axes: string[];
    series_keys: { key: string; follows: string }[];
    hosts: Host[];
    documents: { name: string; text: string }[];
  };
  version: string;
  headline: string;
  metrics: Metric[];
  points: Table;
  best_points: number[];
  notes: { point: number; overrides: string[]; warnings: string[]; documents: number[] }[];
  runs: Run[];
  answers: (Table & { title: string; note: string })[];
  reference?: Table & { credit: string };
}

/** Points that differ only along the horizontal axis, in its order. */
interface Series {
  name: string;
  colour: number;
  rows: Row[];
  published: boolean;
}

/** What a set of charts is drawn from. Real and emulated points are never in the same one. */
interface Plot {
  results: Results;
  emulated: boolean;
  x: string;
  series: Series[];
  logX: boolean;
  logY: boolean;
}

interface Figure {
  title: string;
  note: string;
  /** Called for the page, and again for a picture, which needs a legend of its own. */
  config: (legend: boolean) => ChartConfig;
  /** What a picture's reader needs besides. */
  caption?: string[];
}

interface Tally {
  at_s: number;
  ready: number;
  started: number;
  complete: number;
  matches: number;
  samples_sent: number;
  samples_received: number;
}

interface LiveAttempt {
  run: number;
  point: number;
  repetition: number;
  attempt: number;
  settings: string;
  slowdown: number;
  timeout_s: number;
  phase: string;
  timed: boolean;
  start_s?: number;
  participants: number;
  matches_expected: number;
  now: Tally;
  history: Tally[];
  stragglers: { index: number; host: string; matches: number; matches_expected: number }[];
}

interface LiveHost {
  name: string;
  link: string;
  participants: number;
  complete: number;
  cpu_busy_percent: number;
  memory_used_bytes: number;
  memory_bytes: number;
  bytes_sent_per_s: number;
  bytes_received_per_s: number;
  udp_drops: number;
  cpu_history_percent: number[];
}

interface Problem {
  kind: string;
  attempts: number;
  current: boolean;
  run: number;
  hosts: string[];
  text: string;
}

interface Live {
  state: string;
  stop_cause: string;
  elapsed_s: number;
  runs: number;
  runs_done: number;
  remaining_s?: number;
  attempt?: LiveAttempt;
  hosts: LiveHost[];
  problems: Problem[];
}
