import type { Weight, WeightRow, Weights } from "../../shared/protocol";
import { extent, messageOf } from "../../shared/wording";
import { button, element, fill, icon } from "../dom";
import { request } from "../host";
import type { Navigator } from "../navigator";
import type { Stage } from "../stage";
import { type Popover, popover } from "./popover";

/** More rows than this are made only on request, since a model may have tens of thousands. */
const FIRST_ROWS = 200;

interface Column {
  title: string;
  cell: keyof WeightRow["cells"];
  value: (row: WeightRow) => number | string | null;
  /** Whether the first click puts the greatest first. */
  descends: boolean;
}

interface Order {
  column: Column;
  descending: boolean;
}

const SIZE: Column = { title: "Size", cell: "size", value: (row) => row.weight.bytes, descends: true };
const NOTES: Column = { title: "Notes", cell: "notes", value: (row) => gravity(row.weight), descends: true };
const COLUMNS: Column[] = [
  { title: "Name", cell: "name", value: (row) => row.cells.name, descends: false },
  { title: "Type", cell: "type", value: (row) => row.cells.type, descends: false },
  SIZE,
  { title: "Min", cell: "min", value: (row) => row.weight.min, descends: false },
  { title: "Max", cell: "max", value: (row) => row.weight.max, descends: true },
  { title: "Zeros", cell: "zeros", value: (row) => row.weight.sparsity, descends: true },
  NOTES,
];
const ALPHABET = new Intl.Collator(undefined, { numeric: true });

/** Every weight of the model. They are read when it opens, and closing it stops that. */
export function weightsMenu(stage: Stage, navigator: Navigator): Popover {
  let reading = new AbortController();
  let chosen: Order | undefined;

  const follow = (key: string) => {
    menu.close();
    void navigator.goTo(key);
  };
  const show = (place: HTMLElement, weights: Weights, limit: number) => {
    const hasBad = weights.rows.some((row) => row.weight.isBad);
    const order = chosen ?? { column: hasBad ? NOTES : SIZE, descending: true };
    const sort = (column: Column) => {
      chosen = { column, descending: column === order.column ? !order.descending : column.descends };
      show(place, weights, limit);
    };
    const rows = sorted(weights.rows, order).slice(0, limit);
    const total = weights.rows.length;
    fill(
      place,
      element("p", "summary", weights.summary.join(" · ")),
      total > 0 && element("table", {}, head(order, sort), ...rows.map((row) => line(row, follow))),
      total > limit &&
        element(
          "p",
          "more",
          extent(limit, total, "weight"),
          button("link", () => show(place, weights, total), "Show all"),
        ),
    );
  };
  const read = async (place: HTMLElement) => {
    reading.abort();
    reading = new AbortController();
    const { signal } = reading;
    const bar = element("progress", { max: 100, value: 0, ariaLabel: "Reading weights" });
    const cancel = button("link", () => menu.close(), "Cancel");
    fill(place, element("p", "reading", "Reading weights…", bar, cancel));
    try {
      const weights = await request("listWeights", {}, signal, (percentage) => (bar.value = percentage));
      show(place, weights, FIRST_ROWS);
    } catch (error) {
      fill(place, element("p", "error", messageOf(error)));
    }
  };
  const menu = popover("table", "Weights", () => {
    const place = element("div");
    void read(place);
    return [place];
  });
  menu.panel.classList.add("weights");
  stage.onNewContent(() => menu.refresh());
  menu.panel.addEventListener("beforetoggle", () => {
    if (menu.panel.matches(":popover-open")) reading.abort();
  });
  return menu;
}

function gravity({
  isBad,
  unreadable,
  float16Overflows,
  unused,
  duplicateOf,
  isMask,
}: Weight): number | null {
  const gravest = [isBad, unreadable, float16Overflows, unused, duplicateOf, isMask].findIndex(Boolean);
  return gravest < 0 ? null : -gravest;
}

/** A row without a value comes last either way, and the larger of two equals first. */
function sorted(rows: WeightRow[], { column, descending }: Order): WeightRow[] {
  const compare = (first: WeightRow, second: WeightRow) => {
    const [a, b] = [column.value(first), column.value(second)];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    const ascending = typeof a === "string" ? ALPHABET.compare(a, String(b)) : a - Number(b);
    return descending ? -ascending : ascending;
  };
  return [...rows].sort((a, b) => compare(a, b) || (b.weight.bytes ?? 0) - (a.weight.bytes ?? 0));
}

function head(order: Order, sort: (column: Column) => void): HTMLElement {
  const heading = (column: Column) => {
    const isChosen = column === order.column;
    const arrow = isChosen && icon(order.descending ? "arrow-down" : "arrow-up");
    const ariaSort = isChosen ? (order.descending ? "descending" : "ascending") : null;
    const control = button("sort", () => sort(column), column.title, arrow);
    return element("th", { className: column.cell, scope: "col", ariaSort }, control);
  };
  return element("tr", {}, ...COLUMNS.map(heading));
}

function line({ key, weight, cells }: WeightRow, follow: (key: string) => void): HTMLElement {
  const name = Object.assign(
    button("link", () => follow(key), cells.name),
    { title: weight.graph ? `${cells.name} in ${weight.graph}` : cells.name },
  );
  const content = COLUMNS.map(({ cell }) => element("td", cell, cell === "name" ? name : cells[cell]));
  return element("tr", weight.isBad ? "bad" : "", ...content);
}
