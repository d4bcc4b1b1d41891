import type { ExportFormat } from "../../shared/protocol";
import { button, element, fill, icon, iconButton, select } from "../dom";
import { request } from "../host";
import type { Navigator } from "../navigator";
import type { Stage } from "../stage";
import { withOption } from "../state";
import { costsMenu } from "./costs";
import { optionsMenu } from "./options";
import { pinsMenu } from "./pins";
import { type Popover, popover } from "./popover";
import { problemsMenu } from "./problems";
import { runMenu } from "./run";
import { weightsMenu } from "./weights";

const EXPORTS: ExportFormat[] = ["svg", "png", "dot"];

export function toolbar(stage: Stage, navigator: Navigator, search: HTMLElement): HTMLElement {
  const analysis = stage.context.baseline
    ? []
    : [
        problemsMenu(stage, navigator),
        costsMenu(navigator),
        weightsMenu(navigator),
        runMenu(stage, navigator),
        pinsMenu(stage),
      ];
  const menus = [...analysis, optionsMenu(stage), exportMenu(stage)];
  const tools = menus.flatMap((menu) => [menu.button, menu.panel]);
  const bar = element("header", "toolbar", breadcrumbs(stage, navigator), search, everyOp(stage), ...tools);
  const update = () => (bar.hidden = !stage.drawing);
  stage.onChange(update);
  update();
  return bar;
}

/** Switches between the first picture and one of every op. */
function everyOp(stage: Stage): HTMLElement {
  const isOn = () => stage.options.collapse === "none" && stage.options.levels === undefined;
  const toggle = iconButton("expand-all", "Show every op", () => {
    void stage.show(withOption(stage.view, "collapse", isOn() ? "auto" : "none"), "afresh");
  });
  stage.onChange(() => (toggle.ariaPressed = String(isOn())));
  return toggle;
}

/** The way to the graph on show. Its last step is the chooser among all the file's graphs. */
function breadcrumbs(stage: Stage, navigator: Navigator): HTMLElement {
  const trail = element("nav", { className: "breadcrumbs", ariaLabel: "Breadcrumbs" });
  stage.onChange((previous) => {
    if (!stage.drawing || stage.drawing === previous) return;
    const { breadcrumbs, graphs, graph } = stage.drawing.picture;
    const outer = breadcrumbs
      .slice(0, -1)
      .flatMap(({ id, label }) => [
        button("crumb", () => navigator.showGraph(id), label),
        icon("chevron-right"),
      ]);
    const choices = graphs.map(({ id, label, kind }): [string, string] => [
      id,
      kind === "main" ? label : `${label} (${kind})`,
    ]);
    const chooser = select("Graph", choices, graph);
    chooser.onchange = () => navigator.showGraph(chooser.value);
    fill(trail, ...outer, graphs.length > 1 ? chooser : element("span", "crumb", breadcrumbs.at(-1)?.label));
  });
  return trail;
}

function exportMenu(stage: Stage): Popover {
  const save = (format: ExportFormat) => {
    menu.close();
    void request("export", { format, options: stage.options });
  };
  const menu = popover("desktop-download", "Export", () =>
    EXPORTS.map((format) => button("item", () => save(format), `Export as ${format.toUpperCase()}…`)),
  );
  menu.panel.classList.add("menu");
  return menu;
}
