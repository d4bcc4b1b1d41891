import type { ExportFormat } from "../../shared/protocol";
import { button, element, fill, icon, iconButton, select } from "../dom";
import { keepingFocus } from "../focus";
import { request } from "../host";
import type { Navigator } from "../navigator";
import type { Stage } from "../stage";
import { withOption } from "../state";
import { costsMenu } from "./costs";
import { optionsMenu } from "./options";
import { pinsMenu } from "./pins";
import { actionItem, type Popover, popover } from "./popover";
import { problemsMenu } from "./problems";
import { runMenu } from "./run";
import { weightsMenu } from "./weights";

const EXPORTS: ExportFormat[] = ["svg", "png", "dot"];

export function toolbar(stage: Stage, navigator: Navigator, search: HTMLElement): HTMLElement {
  const isComparing = stage.context.baseline !== undefined;
  const ofModel = isComparing
    ? []
    : [
        problemsMenu(stage, navigator),
        ...[
          costsMenu(stage, navigator),
          weightsMenu(stage, navigator),
          runMenu(stage, navigator),
          compareMenu(),
        ].map(named),
      ];
  const ofPicture = [...(isComparing ? [] : [pinsMenu(stage)]), optionsMenu(stage), exportMenu(stage)];
  const tools = (menus: Popover[]) => menus.flatMap((menu) => [menu.button, menu.panel]);
  const bar = element(
    "header",
    "toolbar",
    breadcrumbs(stage, navigator),
    outdated(stage),
    search,
    ...tools(ofModel),
    !isComparing && element("span", "separator"),
    everyOp(stage),
    ...tools(ofPicture),
  );
  const update = () => (bar.hidden = !stage.drawing);
  stage.onChange(update);
  update();
  return bar;
}

/** No icon says what these do, so they have their names beside them where there is room. */
function named(menu: Popover): Popover {
  menu.button.append(element("span", "caption", menu.button.title));
  return menu;
}

/** It stays when the banner that says why has been dismissed, and a click brings that back. */
function outdated(stage: Stage): HTMLElement {
  const mark = button("tool outdated", () => void stage.show(), icon("warning"), "Out of date");
  mark.title = "The file has changed since this picture was drawn. Click to draw it again.";
  mark.hidden = true;
  stage.onChange(() => {
    if (stage.busy) return;
    keepingFocus(mark, () => (mark.hidden = !stage.isOutdated));
    stage.viewport.sheet.classList.toggle("outdated", stage.isOutdated);
  });
  return mark;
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
  let shown = "";
  const update = () => {
    if (!stage.drawing) return;
    const [{ graphs, graph }, { breadcrumbs }] = [stage.drawing.picture, navigator];
    // A new chooser would close the list of the old one. After a failure it goes back to what is on show.
    const wanted = JSON.stringify([graphs, breadcrumbs, stage.failure?.message]);
    if (wanted === shown) return;
    shown = wanted;
    const outer = breadcrumbs
      .slice(0, -1)
      .flatMap(({ id, label }) => [
        button("crumb", () => void navigator.enterGraph(id), label),
        icon("chevron-right"),
      ]);
    const choices = graphs.map(({ id, label, kind }): [string, string] => [
      id,
      kind === "main" ? label : `${label} (${kind})`,
    ]);
    const chooser = select("Graph", choices, graph);
    chooser.onchange = () => void navigator.showGraph(chooser.value);
    fill(trail, ...outer, graphs.length > 1 ? chooser : element("span", "crumb", breadcrumbs.at(-1)?.label));
  };
  stage.onChange(update);
  navigator.onChange(update);
  return trail;
}

function compareMenu(): Popover {
  const menu: Popover = popover("git-compare", "Compare", () => [
    actionItem(menu, "compare", "Compare with…"),
    actionItem(menu, "compareWithHead", "Compare with Git HEAD"),
  ]);
  menu.panel.classList.add("menu");
  return menu;
}

function exportMenu(stage: Stage): Popover {
  const save = (format: ExportFormat) => {
    menu.close();
    const picture = stage.drawing?.picture.picture;
    if (picture) void request("export", { format, picture });
  };
  const menu = popover("desktop-download", "Export", () =>
    EXPORTS.map((format) => button("item", () => save(format), `Export as ${format.toUpperCase()}…`)),
  );
  menu.panel.classList.add("menu");
  stage.onChange(() => (menu.button.disabled = !stage.drawing?.picture.picture));
  return menu;
}
