import type { ModuleRow } from "../../shared/protocol";
import { messageOf } from "../../shared/wording";
import { button, element, fill, table } from "../dom";
import { request } from "../host";
import type { Navigator } from "../navigator";
import type { Stage } from "../stage";
import { type Popover, popover } from "./popover";
import { listed, section } from "./sections";

const COLUMNS = ["Module", "Class", "Output", "Parameters", "FLOPs"];

/** The whole model's costs. They are counted when it opens, and so follow edits and pins. */
export function costsMenu(stage: Stage, navigator: Navigator): Popover {
  const count = async (place: HTMLElement) => {
    try {
      const { sections, table: rows } = await request("describeCosts", {});
      const modules = rows.length > 1 && section("Modules", moduleTable(rows, navigator));
      fill(place, ...listed(sections, navigator), modules);
    } catch (error) {
      fill(place, element("p", "error", messageOf(error)));
    }
  };
  const menu = popover("dashboard", "Costs", () => {
    const place = element("div", "details", element("p", "hint", "Counting…"));
    void count(place);
    return [place];
  });
  menu.panel.classList.add("costs");
  stage.onNewContent(() => menu.refresh());
  // A link leads into the picture, which the panel would hide.
  menu.panel.addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.closest(".link")) menu.close();
  });
  return menu;
}

function moduleTable(rows: ModuleRow[], navigator: Navigator): HTMLElement {
  const cells = ({ name, moduleClass, output, parameters, flops, key }: ModuleRow) => {
    const title = key ? button("link", () => void navigator.goTo(key), name) : name;
    return [title, moduleClass, output, parameters, flops];
  };
  return table(COLUMNS, rows.map(cells));
}
