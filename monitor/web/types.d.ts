// What the pages are given: proto/view.proto declares View, and proto/live.proto declares Live.
declare const Chart: typeof import("chart.js").Chart;
type ChartConfig = import("chart.js").ChartConfiguration;
type Line = import("chart.js").ChartDataset<"line", Plotted[]>;

type Child = Node | string | null | undefined | false;

type Column = { title: string; group: string; name: string; numeric: boolean };
type Row = { cells: string[]; exact: string[]; stalled: boolean; saturated: boolean; remark: string };
type Table = { key: string; title: string; note: string; columns: Column[]; rows: Row[]; csv: string };
type Titled = { title: string; text: string };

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
  units: Unit[];
  main: boolean;
  section: string;
  milestone: string;
  traffic_class: string;
  /** In View.metrics. The page adds it. */
  place: number;
}

interface HostShare {
  host: string;
  complete: number;
  incomplete: number;
  quartiles: number[];
}

interface Run {
  id: number;
  attempt: number;
  point: number;
  complete: boolean;
  title: string;
  distribution: HostShare[];
}

type Point = {
  id: number;
  runs: number;
  runs_complete: number;
  runs_saturated: number;
  detail: string;
  figures: (number | "NaN")[];
};
type Place = { point: number; x: number; label: string };
type Mark = Place & Point;
type Series<Marks = Mark> = { name: string; colour: number; published: boolean; marks: Marks[] };

interface View {
  name: string;
  test: string;
  about: string;
  caption: string;
  credit: string;
  hosts_share_machines: boolean;
  counts: { label: string; count: number; of?: number }[];
  unfinished: string;
  warnings: string[];
  byte_units: Unit[];
  metrics: Omit<Metric, "place">[];
  points: Point[];
  plots: {
    emulated: boolean;
    best: boolean;
    x: string;
    x_title: string;
    log_x: boolean;
    series: Series<Place>[];
  }[];
  runs: Run[];
  answers: Table[];
  findings: { key: string; title: string; facts: Titled[]; tables: Table[] }[];
  point_tables: Table[];
  run_table: Table;
  published?: Table;
  environment: Table[];
  overrides: Table;
  documents: Titled[];
}

/** One of the view's plots, with the reader's choices. */
interface Plot {
  view: View;
  metrics: Metric[];
  emulated: boolean;
  x_title: string;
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
