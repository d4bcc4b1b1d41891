import type { Crumb, Options } from "../shared/protocol";

/** What the user has chosen to see. It becomes the render options of each request. */
export interface View {
  graph?: string;
  open: string[];
  closed: string[];
  reveal: string[];
  focus?: Focus;
  /** Options set in the toolbar, which outrank the settings. */
  chosen: Options;
}

export interface Focus {
  key: string;
  label: string;
  trace: "upstream" | "downstream" | "both";
  depth?: number;
}

/** A point of the picture appears at `scale * point + (x, y)` on the canvas. */
export interface Camera {
  x: number;
  y: number;
  scale: number;
}

/** A camera, and where one box was under it: after a reload the picture comes without shapes at first, so smaller. */
export interface Place {
  camera: Camera;
  landmark?: { key: string; x: number; y: number };
}

/** What VS Code keeps for a preview across a reload of the window. */
export interface SavedState {
  uri: string;
  baseline?: string;
  view: View;
  place?: Place;
  selected?: string;
  detailsOpen: boolean;
  walked?: Crumb[];
}

export const FIRST_VIEW: View = { open: [], closed: [], reveal: [], chosen: {} };

export function withGroups(view: View, keys: string[], open: boolean): View {
  const without = (list: string[]) => list.filter((key) => !keys.includes(key));
  return {
    ...view,
    open: [...without(view.open), ...(open ? keys : [])],
    closed: [...without(view.closed), ...(open ? [] : keys)],
  };
}

/** A new rule for what is open replaces the old one, and the user's clicks. */
export function withOption(view: View, name: string, value: unknown): View {
  if (name !== "collapse" && name !== "levels") return { ...view, chosen: { ...view.chosen, [name]: value } };
  return { ...view, open: [], closed: [], chosen: { ...view.chosen, levels: undefined, [name]: value } };
}

/** Coloured by the first measure of new data. */
export function withData(view: View): View {
  return withOption(withoutData(view), "colorBy", "data");
}

export function withoutData(view: View): View {
  const kept = Object.entries(view.chosen).filter(([name]) => name !== "colorBy" && name !== "measure");
  return { ...view, chosen: Object.fromEntries(kept) };
}

export function renderOptions(
  { graph, open, closed, reveal, focus, chosen }: View,
  defaults: Options,
): Options {
  const focused = focus && { focus: focus.key, trace: focus.trace, depth: focus.depth };
  return { ...defaults, ...chosen, graph, open, closed, reveal, ...focused, theme: theme() };
}

export function theme(): string {
  return document.body.dataset.vscodeThemeKind?.replace("vscode-", "") ?? "light";
}
