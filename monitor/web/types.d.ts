// What the pages are given comes from proto/view.proto and proto/live.proto, by scripts/lint-web.
/** The generated types allow null for any message. Only those in `Absent` can be missing. */
type Whole<T, Absent extends keyof T = never> = T extends object
  ? { [Key in keyof T]: Whole<NonNullable<T[Key]>> | (Key extends Absent ? undefined : never) }
  : T;
type View = Whole<import("./node_modules/schema/discobench/v1/View").View__Output, "published">;
type Table = Whole<import("./node_modules/schema/discobench/v1/TableCard").TableCard__Output>;
type HostShare = Whole<import("./node_modules/schema/discobench/v1/HostShare").HostShare__Output>;
type Live = Whole<import("./node_modules/schema/discobench/v1/Live").Live__Output, "attempt">;
type LiveAttempt = Whole<import("./node_modules/schema/discobench/v1/LiveAttempt").LiveAttempt__Output>;
type LiveHost = Whole<import("./node_modules/schema/discobench/v1/LiveHost").LiveHost__Output>;
type Problem = Whole<import("./node_modules/schema/discobench/v1/Problem").Problem__Output>;
type Tally = Whole<import("./node_modules/schema/discobench/v1/Tally").Tally__Output>;

declare const Chart: typeof import("chart.js").Chart;
type ChartConfig = import("chart.js").ChartConfiguration;
type Line = import("chart.js").ChartDataset<"line", Plotted[]>;

type Child = Node | string | null | undefined | false;

type Column = Table["columns"][number];
type Row = Table["rows"][number];
type Titled = View["documents"][number];
type Unit = View["byte_units"][number];
type Run = View["runs"][number];
type RunTimeline = Run["timeline"][number];
type Band = RunTimeline["bands"][number];
type DetailOf = <Part extends "distribution" | "timeline">(run: Run, part: Part) => Run[Part];
type Point = View["points"][number];
/** The page adds its place in View.metrics. */
type Metric = View["metrics"][number] & { place: number };
type Mark = View["plots"][number]["series"][number]["marks"][number] & Point;
type Forecast = View["plots"][number]["series"][number]["forecasts"][number];
type Series = {
  name: string;
  colour: number;
  published: boolean;
  panel: string;
  marks: Mark[];
  forecasts: Forecast[];
};

interface Plotted {
  x: number;
  y: number;
  tip?: string[];
}

/** One of the view's plots, with the reader's choices. */
interface Plot {
  view: View;
  metrics: Metric[];
  clock: string;
  x_title: string;
  series: Series[];
  logX: boolean;
  logY: boolean;
  /** What its series share, if the plot has several panels. */
  panel: string;
}

interface Figure {
  title: string;
  note: string;
  /** Called for the page, and again for a picture, which needs a legend of its own. */
  config: (legend: boolean) => ChartConfig;
  /** What a picture's reader needs besides. */
  caption?: string[];
}
