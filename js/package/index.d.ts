/** A file's text, or its bytes in UTF-8, UTF-16 or GBK. An export may also be a workbook. */
export type Contents = string | Uint8Array | ArrayBuffer;

export interface Options {
  /** The language of verdicts, findings and errors. The default is English. */
  lang?: "en" | "zh";
  /** Changes to make, each as PATH=VALUE. */
  set?: string[];
}

/** These are the flags of `drillboard import`. */
export interface ImportOptions extends Options {
  /** The scenario to put the rows in. Without one, the import starts a scenario. */
  into?: Contents;
  /** The zone that the times are in, as in Europe/Berlin or +08:00. Its midnight is time 0. */
  timeZone?: string;
  dateOrder?: "day-first" | "month-first";
  /** The table of a join whose keys are replaced. The default is the left, or the one that an imported run needs. */
  side?: "left" | "right";
  /** The join key's column, if the file has several. */
  column?: string;
  /** The table's rows in all, for pg_stats or a top-N list. */
  rows?: number | bigint | string;
  keyType?: string;
  /** What the file holds, if its header does not show it. */
  as?: "statistics" | "counts" | "rows" | "nodes";
  /** The id of the query in a Spark event log. The default is the slowest with a join. */
  query?: number;
  /** The number of the join to open in a log or a plan. The default is the worst. */
  join?: number;
  /** The share of requests that were traced, as in "10%". The default is what the spans state. */
  sampling?: string;
}

/** In base units. A count is a bigint only when it is past 2^53. */
export type Figure = number | bigint | boolean | string | (number | bigint)[] | null;

/** `${path}=${value}` is an item for `set`. */
export interface Change {
  path: string;
  value: string;
}

export interface Finding {
  code: string;
  severity: "error" | "warning" | "info";
  message: string;
  path: string;
  fix_label?: string;
  fix?: Change[];
}

/** What `drillboard run --json` prints. */
export interface Report {
  format: number;
  kind: "replication" | "join" | "recovery";
  engine_version: string;
  title: string | null;
  seed: number | bigint;
  /** Null if the scenario states no goal. */
  goal_met: boolean | null;
  verdict: string;
  summary: Record<string, Figure>;
  findings: Finding[];
  /** Each lab adds entries of its own. */
  [entry: string]: unknown;
}

export interface Recommendation {
  id: string;
  message: string;
  fix?: Change[] | null;
  [entry: string]: unknown;
}

/** What `drillboard plan --json` prints. */
export interface Plan extends Report {
  recommendations: Recommendation[];
}

export interface Imported {
  /** A scenario file that holds the rows. */
  scenario: string;
  rowsUsed: number;
  rowsSkipped: number;
  /** Why rows were skipped, and what was guessed. */
  notes: string[];
  /** What the files do not say, and the user must. */
  questions: string[];
}

/** Thrown for bad input. */
export class DrillboardError extends Error {
  /** The path of the field, as `set` names it. */
  field: string | null;
  /** Counted from 1, in the scenario as `set` left it. */
  line: number | null;
  hint: string | null;
}

/** Loads the engine: from beside this module, or from the address (in Node, the path) or the bytes of engine_bg.wasm. */
export function init(wasm?: string | URL | Uint8Array | ArrayBuffer): Promise<void>;

/** Simulates a scenario. Like the others it blocks until it is done, so a page should call it in a worker. */
export function run(scenario: Contents, options?: Options): Report;

/** Solves for the scenario's goal. */
export function plan(scenario: Contents, options?: Options): Plan;

/** Makes a scenario of exports. It is also exported as `import`. */
export function importFiles(files: { name: string; data: Contents }[], options?: ImportOptions): Imported;

export { importFiles as import };
