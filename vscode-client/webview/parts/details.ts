import type { Description, Row } from "../../shared/protocol";
import { extent, messageOf } from "../../shared/wording";
import { button, type Child, element, fill, icon, iconButton } from "../dom";
import { request, showSource } from "../host";
import type { Navigator } from "../navigator";
import type { Stage } from "../stage";
import type { Focus } from "../state";
import { distribution } from "./histogram";
import type { NodeMenu } from "./nodeMenu";
import { problemRow } from "./problems";
import { sourceFrames } from "./source";

/** How far "Nearby" reaches at first. The banner can then change it. */
const NEARBY_STEPS = 2;

/** What hover shows, for the selection, with links to the nodes and graphs that it names. */
export function details(stage: Stage, navigator: Navigator, menu: NodeMenu): HTMLElement {
  const pane = element("aside", { className: "details", ariaLabel: "Details", hidden: true });
  let shown: Description | undefined;
  let reading = new AbortController();
  const spread = element("div");
  /** The same key may have other values in a new picture, though its description is the same. */
  let measured: { key?: string; drawing?: Stage["drawing"] } = {};
  const measure = (key: string | undefined) => {
    if (key === measured.key && stage.drawing === measured.drawing) return;
    measured = { key, drawing: stage.drawing };
    reading.abort();
    reading = new AbortController();
    fill(spread, key !== undefined && section("Distribution", distribution(key, reading.signal)));
  };
  navigator.onChange(() => {
    const { description } = navigator;
    const comparing = stage.context.baseline !== undefined;
    pane.hidden = !navigator.detailsOpen || !description;
    measure(!pane.hidden && !comparing && description?.hasDistribution ? description.key : undefined);
    if (!description || JSON.stringify(description) === JSON.stringify(shown)) return;
    fill(pane, ...content(description, navigator, comparing, menu, spread));
    if (description.key !== shown?.key) pane.scrollTop = 0;
    shown = description;
  });
  return pane;
}

function content(
  description: Description,
  navigator: Navigator,
  comparing: boolean,
  menu: NodeMenu,
  spread: HTMLElement,
): Child[] {
  const { key, title, subtitle, range, sections, problems, documentation, hasValues, source } = description;
  const focus = (name: string, label: string, trace: Focus["trace"], depth?: number) =>
    button("tool", () => navigator.setFocus({ key, label: title, trace, depth }), icon(name), label);
  const edit: HTMLElement = iconButton("edit", "Edit…", () => menu.openBelow({ key, label: title }, edit));
  return [
    element(
      "header",
      {},
      element("div", "names", element("h2", {}, title), element("p", "subtitle", subtitle)),
      range && iconButton("go-to-file", "Go to its text", () => showSource(range, true)),
      source.length > 0 && iconButton("code", "Go to Source", () => navigator.goToSource()),
      !comparing && edit,
      iconButton("close", "Close details", () => navigator.setDetailsOpen(false)),
    ),
    !comparing &&
      element(
        "div",
        "traces",
        focus("arrow-up", "Upstream", "upstream"),
        focus("arrow-down", "Downstream", "downstream"),
        focus("target", "Nearby", "both", NEARBY_STEPS),
        button("tool", () => navigator.extract(key), icon("export"), "Extract…"),
        button(
          "tool",
          () => navigator.setExtractFrom({ key, label: title }),
          icon("debug-start"),
          "Extract from here",
        ),
      ),
    ...problems.map((problem) => element("div", "problem", ...problemRow(problem))),
    source.length > 0 && section("Source", sourceFrames(source, navigator)),
    ...listed(sections, navigator),
    spread,
    hasValues && section("Values", values(key)),
    documentation && section("Documentation", element("p", "documentation", documentation)),
  ];
}

export function listed(sections: Description["sections"], navigator: Navigator): HTMLElement[] {
  return sections.map(({ title, rows }) =>
    section(title, element("dl", {}, ...rows.flatMap((one) => row(one, navigator)))),
  );
}

export function section(title: string, body: HTMLElement): HTMLElement {
  return element("section", { ariaLabel: title }, element("h3", {}, title), body);
}

function row({ label, value, detail, key, graph }: Row, navigator: Navigator): Child[] {
  const follow =
    typeof graph === "string" ? () => navigator.showGraph(graph) : key && (() => void navigator.goTo(key));
  const shown = follow
    ? button("link", follow, element("span", { className: "clipped", title: value }, value))
    : element("span", {}, value);
  return [
    label && element("dt", {}, label),
    element("dd", label ? "" : "alone", shown, detail && element("small", {}, detail)),
  ];
}

function values(key: string): HTMLElement {
  const read = async () => {
    try {
      const { values, dequantized, total } = await request("readValues", { key });
      const summary = element("small", {}, extent(values.length, total, "value"));
      const shown = dequantized ? valueTable(values, dequantized) : element("code", {}, values.join(", "));
      fill(place, shown, summary);
    } catch (error) {
      fill(place, element("p", "error", messageOf(error)));
    }
  };
  const place = element(
    "div",
    "values",
    button("link", () => void read(), "Read the first values"),
  );
  return place;
}

function valueTable(stored: string[], dequantized: string[]): HTMLElement {
  const line = (tag: "th" | "td", ...cells: string[]) =>
    element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const rows = stored.map((value, index) => line("td", value, dequantized[index] ?? ""));
  return element("table", {}, line("th", "Stored", "Dequantized"), ...rows);
}
