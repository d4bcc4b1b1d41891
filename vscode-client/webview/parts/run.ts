import type { Data, DataList, RunAction } from "../../shared/protocol";
import { count, extent, messageOf } from "../../shared/wording";
import { button, type Child, element, fill, select } from "../dom";
import { request } from "../host";
import type { Navigator } from "../navigator";
import type { Stage } from "../stage";
import { withData, withOption, withoutData } from "../state";
import { actionItem, type Popover, popover } from "./popover";

const ACTIONS: [RunAction, string][] = [
  ["run", "Run Model"],
  ["runWithInputs", "Run with Inputs…"],
  ["runAgainst", "Run Against…"],
  ["colourByData", "Colour by Node Data…"],
];
const FIRST_ROWS = 100;
const MOST_UNMATCHED = 200;

/** The ways to get numbers for the nodes and, once there are some, the nodes in their order. */
export function runMenu(stage: Stage, navigator: Navigator): Popover {
  let reading = new AbortController();

  const actions = (className: string) =>
    ACTIONS.filter(([action]) => action === "colourByData" || stage.can("run")).map(([action, title]) =>
      actionItem(menu, action, title, className),
    );
  const clear = async () => {
    menu.close();
    await request("clearNodeData", {}).catch(() => undefined);
  };
  const follow = (key: string) => {
    menu.close();
    void navigator.goTo(key);
  };
  const list = async (place: HTMLElement, limit: number) => {
    reading.abort();
    const { signal } = (reading = new AbortController());
    try {
      const found = await request("listNodeData", { measure: stage.options.measure, limit }, signal);
      if (found) fill(place, ...listed(found, follow, () => void list(place, found.total)));
    } catch (error) {
      if (!signal.aborted) fill(place, element("p", "error", messageOf(error)));
    }
  };
  const menu: Popover = popover("play", "Run", () => {
    const data = stage.drawing?.picture.data;
    menu.panel.classList.toggle("menu", !data);
    menu.panel.classList.toggle("measured", Boolean(data));
    if (!data)
      return [
        !stage.can("run") && element("p", "hint", "GraphDot does not run this format."),
        ...actions("item"),
      ];
    const place = element("div", "found", element("p", "hint", "Reading…"));
    void list(place, FIRST_ROWS);
    const footer = element(
      "footer",
      {},
      ...actions("link"),
      button("link", () => void clear(), "Clear"),
    );
    return [heading(data, stage), place, footer];
  });
  stage.onChange((previous) => {
    if (stage.busy || !stage.drawing || stage.drawing === previous) return;
    const { data } = stage.drawing.picture;
    const { chosen } = stage.view;
    menu.refresh();
    // Data may have come before this preview was there, or gone with a server.
    if (data && !("colorBy" in chosen)) void stage.show(withData(stage.view));
    else if (!data && chosen.colorBy === "data") void stage.show(withoutData(stage.view));
  });
  return menu;
}

function heading({ source, stale, measures }: Data, stage: Stage): HTMLElement {
  const choices = measures.map(({ name, title }): [string, string] => [name, title]);
  const { measure } = stage.options;
  const chooser = select("Measure", choices, typeof measure === "string" ? measure : "");
  chooser.onchange = () => void stage.show(withOption(withData(stage.view), "measure", chooser.value));
  return element(
    "header",
    {},
    element("h2", {}, source, stale && " (stale)"),
    measures.length > 1 && chooser,
  );
}

function listed(found: DataList, follow: (key: string) => void, showAll: () => void): Child[] {
  const { summary, rows, total, unmatched } = found;
  const largest = rows.reduce((most, { value }) => Math.max(most, Math.abs(value ?? 0)), 0);
  const lines = rows.map(({ key, label, op, value, text }) => {
    const bar = element("span", "extent");
    bar.style.width = `${largest ? (100 * Math.abs(value ?? 0)) / largest : 0}%`;
    const name = Object.assign(
      button("link", () => follow(key), element("bdi", {}, label)),
      { title: label },
    );
    const cells = [element("td", "name", name), element("td", "op", op), element("td", "value", text)];
    return element("tr", {}, ...cells, element("td", "share", bar));
  });
  return [
    ...summary.map((line) => element("p", "summary", line)),
    unmatched.length > 0 &&
      element(
        "details",
        {},
        element("summary", {}, `No node for ${count(unmatched.length, "name")}`),
        element("ul", {}, ...unmatched.slice(0, MOST_UNMATCHED).map((name) => element("li", {}, name))),
      ),
    element("table", {}, ...lines),
    total > rows.length &&
      element("p", "more", extent(rows.length, total, "node"), button("link", showAll, "Show all")),
  ];
}
