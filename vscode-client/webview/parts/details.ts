import type { Description } from "../../shared/protocol";
import { button, type Child, element, fill, icon, iconButton, unbroken } from "../dom";
import { keepingFocus } from "../focus";
import { showSource } from "../host";
import type { Navigator } from "../navigator";
import type { Stage } from "../stage";
import type { Focus } from "../state";
import { distribution } from "./histogram";
import type { NodeMenu } from "./nodeMenu";
import { problemRow } from "./problems";
import { listed, section } from "./sections";
import { sourceFrames } from "./source";
import { FirstValues } from "./values";

/** How far "Nearby" reaches at first. The banner can then change it. */
const NEARBY_STEPS = 2;

/** What hover shows, for the selection, with links to the nodes and graphs that it names. */
export function details(stage: Stage, navigator: Navigator, menu: NodeMenu): HTMLElement {
  const pane = element("aside", { className: "details", ariaLabel: "Details", hidden: true, tabIndex: -1 });
  let shown: Description | undefined;
  let reading = new AbortController();
  const spread = element("div");
  const values = new FirstValues();
  /** The same key may have other values in a new picture, though its description is the same. */
  let measured: { key?: string; drawing?: Stage["drawing"] } = {};
  const measure = (description: Description | undefined) => {
    if (description?.key === measured.key && stage.drawing === measured.drawing) return;
    measured = { key: description?.key, drawing: stage.drawing };
    reading.abort();
    reading = new AbortController();
    const isSpread = description?.hasDistribution === true && stage.context.baseline === undefined;
    fill(spread, isSpread && section("Distribution", distribution(description.key, reading.signal)));
    values.show(description?.hasValues ? description.key : undefined);
  };
  navigator.onChange(() => {
    const { description } = navigator;
    keepingFocus(pane, () => (pane.hidden = !navigator.detailsOpen || !description));
    measure(pane.hidden ? undefined : description);
    if (!description || JSON.stringify(description) === JSON.stringify(shown)) return;
    const isAnother = description.key !== shown?.key;
    // A link of the same name in another node's details is not where the user was.
    if (isAnother && document.hasFocus() && pane.contains(document.activeElement)) pane.focus();
    // The parts that stay are moved, which takes their focus too.
    keepingFocus(pane, () =>
      fill(pane, ...content(description, stage, navigator, menu, spread, values.element)),
    );
    if (isAnother) pane.scrollTop = 0;
    shown = description;
  });
  pane.addEventListener("keydown", ({ key }) => {
    if (key === "Escape") stage.viewport.canvas.focus();
  });
  return pane;
}

function content(
  description: Description,
  stage: Stage,
  navigator: Navigator,
  menu: NodeMenu,
  spread: HTMLElement,
  values: HTMLElement,
): Child[] {
  const { key, title, subtitle, range, sections, problems, documentation, hasValues, source } = description;
  const comparing = stage.context.baseline !== undefined;
  const focus = (name: string, label: string, trace: Focus["trace"], depth?: number) =>
    button("tool", () => navigator.setFocus({ key, label: title, trace, depth }), icon(name), label);
  const edit: HTMLElement = iconButton("edit", "Edit…", () => menu.openBelow({ key, label: title }, edit));
  return [
    element(
      "header",
      {},
      element("div", "names", element("h2", { title }, unbroken(title)), element("p", "subtitle", subtitle)),
      range && iconButton("go-to-file", "Go to its text", () => showSource(range, true)),
      source.length > 0 && iconButton("code", "Go to Source", () => navigator.goToSource()),
      stage.can("edit") && !description.isGroup && edit,
      iconButton("close", "Close details", () => navigator.setDetailsOpen(false)),
    ),
    !comparing &&
      element(
        "div",
        "traces",
        focus("arrow-up", "Upstream", "upstream"),
        focus("arrow-down", "Downstream", "downstream"),
        focus("target", "Nearby", "both", NEARBY_STEPS),
      ),
    stage.can("extract") &&
      element(
        "div",
        "traces",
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
    hasValues && section("Values", values),
    documentation && section("Documentation", element("p", "documentation", documentation)),
  ];
}
