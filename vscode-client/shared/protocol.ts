/** What the extension host and the webview say to each other. docs/protocol.md defines the server's part. */

export type ToHost =
  | { type: "loaded" }
  | { type: "request"; id: number; method: Method; params: unknown }
  | { type: "cancel"; id: number }
  | { type: "showSource"; range: Range; takeFocus: boolean }
  | { type: "run"; action: Action };

export type ToWebview =
  | { type: "context"; context: Context }
  | { type: "changed"; reason: ChangeReason }
  | { type: "cursor"; position: Position; typing: boolean }
  | { type: "pythonLine"; source: string; line: number }
  | { type: "goToSource" }
  | { type: "progress"; id: number; percentage: number }
  | { type: "response"; id: number; result?: unknown; error?: Failure };

/** The host adds the file's URI to each request, so a webview can ask about its own file only. */
export interface Requests {
  render: { params: { options: Options }; result: Picture };
  listOptions: { params: object; result: { options: OptionSpec[] } };
  describe: { params: Target & { options: Options }; result: Description | null };
  describeCosts: { params: object; result: Costs };
  search: { params: { query: string; options: Options }; result: { total: number; hits: Hit[] } };
  review: { params: object; result: Review };
  copy: { params: { text: string }; result: unknown };
  readValues: { params: { key: string }; result: Values };
  listWeights: { params: object; result: Weights };
  describeWeight: { params: { key: string }; result: WeightDetails };
  goToSource: { params: { key: string; frame: number; options: Options }; result: unknown };
  locateLine: { params: { source: string; line: number; options: Options }; result: LineBoxes | null };
  listNodeData: { params: { measure: unknown; limit: number }; result: DataList | null };
  clearNodeData: { params: object; result: unknown };
  listPinnable: { params: object; result: { inputs: Pinnable[]; dimensions: Pinnable[] } };
  pin: { params: Pins; result: unknown };
  listEdits: { params: { key: string }; result: { offers: EditOffer[]; inText: boolean } };
  edit: { params: { offer: EditOffer; inText: boolean }; result: unknown };
  extract: { params: Part & { options: Options }; result: unknown };
  export: { params: { format: ExportFormat; picture: string }; result: unknown };
}

export type Method = keyof Requests;
export type RunAction = "run" | "runAgain" | "runWithInputs" | "runAgainst" | "colourByData";
export type Action =
  RunAction | "setUp" | "restart" | "showOutput" | "reopen" | "compare" | "compareWithHead";
export type Ability = "extract" | "edit" | "run" | "pin";
export type ChangeReason = "edited" | "saved" | "disk" | "shapes" | "data" | "head";
export type ExportFormat = "svg" | "png" | "dot";
export type Target = { key: string } | { position: Position };
/** Boxes to extract, with all on the way from `from`. With no keys, it is what the focus shows. */
export interface Part {
  keys: string[];
  from?: string;
}

/** An edit that fits a node. The user is asked for the operands that `edit` lacks. */
export interface EditOffer {
  title: string;
  edit: string[];
  prompt?: string;
  value?: string;
  attributes?: { name: string; kind: string; value: string; isSet: boolean }[];
}

export type Options = Record<string, unknown>;

/** All that a preview needs to know of its surroundings. Sent again whenever a part of it changes. */
export interface Context {
  uri: string;
  name: string;
  /** Whether the preview stands in for the editor of a file on disk. */
  isEditor: boolean;
  /** In a comparison, the URI of the older model, or `HEAD`. */
  baseline?: string;
  server: ServerStatus;
  defaults: Options;
  minimap: boolean;
  pins: Pins;
}

export interface ServerStatus {
  state: "idle" | "starting" | "ready" | "missing" | "installing" | "failed";
  message: string;
}

export interface Failure {
  code: number;
  message: string;
  /** `cause` is the message without the file's name. With `untilChanged`, asking again would fail again. */
  data?: { cause: string; untilChanged: boolean };
}

export const NO_PINS: Pins = { inputShapes: {}, dims: {} };
export const HEAD = "HEAD";
export const BAD_ARGUMENT = -32602;
export const CANCELLED = -32800;

export interface Pins {
  inputShapes: Record<string, string>;
  dims: Record<string, string>;
}

export interface Pinnable {
  name: string;
  stated: string;
  example: string;
}

export function hasPins({ inputShapes, dims }: Pins): boolean {
  return Object.keys({ ...inputShapes, ...dims }).length > 0;
}

export interface Crumb {
  id: string;
  label: string;
}

export interface Picture {
  content: string;
  /** What the server knows it by, for exporting. An empty picture has none. */
  picture: string | null;
  abilities: Ability[];
  version: number | null;
  graph: string;
  graphs: { id: string; label: string; kind: string }[];
  breadcrumbs: Crumb[];
  boxes: Box[];
  edges: { id: string; from: string; to: string }[];
  start: string | null;
  legend: { label: string; color: string }[];
  notes: string[];
  shapesPending: boolean;
  problems: Problem[];
  data: Data | null;
}

/** The results of a run, or the node data, that the server has for the model. */
export interface Data {
  source: string;
  isRun: boolean;
  stale: boolean;
  measures: { name: string; title: string }[];
}

export interface DataList {
  summary: string[];
  rows: { key: string; label: string; op: string; value: number | null; text: string }[];
  total: number;
  unmatched: string[];
}

export interface Box {
  id: string;
  key: string;
  label: string;
  kind: "op" | "input" | "output" | "constant" | "tensor" | "stub" | "group";
  parent: string | null;
  open: boolean | null;
  graphs: string[];
  stack?: { members: number; drawnOnce: boolean };
}

export interface Problem {
  severity: "error" | "warning" | "info" | "hint";
  code: string;
  message: string;
  node?: string | null;
  key?: string | null;
  line?: number | null;
  column?: number | null;
}

export interface ModuleRow {
  name: string;
  moduleClass: string;
  output: string;
  parameters: string;
  flops: string;
  key: string | null;
}

export interface Costs {
  sections: Description["sections"];
  /** The last row is the total. */
  table: ModuleRow[];
}

export interface Review {
  headline: string;
  signature: ReviewEntry[];
  /** Each row is a name, the old figure, the new one, and the change. */
  totals: string[][];
  ops: string[][];
  changes: ReviewEntry[];
  weights: ReviewEntry[];
  weightCount: number;
  header: ReviewEntry[];
  markdown: string;
}

export interface ReviewEntry {
  status: string;
  text: string;
  lines: string[];
  links: { label: string; key: string }[];
}

export interface Description {
  key: string;
  graph: string;
  title: string;
  subtitle: string;
  range: Range | null;
  path: string[];
  sections: { title: string; rows: Row[] }[];
  problems: Problem[];
  documentation: string;
  isGroup: boolean;
  hasValues: boolean;
  hasDistribution: boolean;
  source: SourceRow[];
}

/** A frame of the Python that made a node or a group. */
export interface SourceRow {
  place: string;
  function: string;
  text: string;
  state: "current" | "moved" | "outdated" | "unverified" | "ambiguous" | "missing";
  remark: string;
}

export interface LineBoxes {
  /** For each box of a line of Python, the keys of the groups around it and then its own. */
  paths: string[][];
  key: string;
}

export interface Row {
  label: string;
  value: string;
  detail?: string | null;
  key?: string | null;
  graph?: string | null;
}

export interface Values {
  values: string[];
  /** For a quantized weight, the real number that each of `values` stands for. */
  dequantized?: string[];
  total: number;
}

export interface Weights {
  summary: string[];
  rows: WeightRow[];
}

export interface WeightRow {
  key: string;
  weight: Weight;
  cells: Record<"name" | "type" | "size" | "min" | "max" | "zeros" | "notes", string>;
}

export interface Weight {
  graph: string;
  bytes: number | null;
  min: number | null;
  max: number | null;
  sparsity: number | null;
  nonFinite: number | null;
  float16Overflows: number | null;
  isMask: boolean;
  isBad: boolean;
  unused: boolean;
  duplicateOf: string | null;
  unreadable: string | null;
}

export interface WeightDetails extends WeightRow {
  histogram: Histogram | null;
}

export interface Histogram {
  counts: number[];
  edges: number[];
}

export interface Hit {
  key: string;
  graph: string;
  label: string;
  detail: string;
}

export interface OptionSpec {
  name: string;
  type: "choice" | "boolean" | "integer" | "number" | "string" | "list" | "map";
  choices: string[] | null;
  default: unknown;
  styles: string[];
  description: string;
}

export interface Position {
  line: number;
  character: number;
}

export interface Range {
  start: Position;
  end: Position;
}
