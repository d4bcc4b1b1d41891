import { button, element, fill } from "../dom";
import type { Placed } from "../drawing";
import { request } from "../host";
import type { Navigator } from "../navigator";
import type { Stage } from "../stage";

interface MenuEntry {
  title: string;
  run(): unknown;
}

/** What the menu was opened on. */
interface MenuTarget {
  key: string;
  label: string;
  stage: Stage;
  navigator: Navigator;
}

/** The menu, section by section. To offer more, add a function that gives the entries which fit the target. */
const SECTIONS: ((target: MenuTarget) => MenuEntry[] | Promise<MenuEntry[]>)[] = [
  async ({ key, stage }) => {
    if (!stage.can("edit")) return [];
    const { offers, inText } = await request("listEdits", { key });
    return offers.map((offer) => ({ title: offer.title, run: () => request("edit", { offer, inText }) }));
  },
  ({ key, label, navigator }) => [
    { title: "Show Upstream", run: () => navigator.setFocus({ key, label, trace: "upstream" }) },
    { title: "Show Downstream", run: () => navigator.setFocus({ key, label, trace: "downstream" }) },
  ],
  ({ key, label, stage, navigator }) =>
    !stage.can("extract")
      ? []
      : [
          { title: "Extract…", run: () => navigator.extract(key) },
          { title: "Extract from Here", run: () => navigator.setExtractFrom({ key, label }) },
        ],
];

const STEPS: Record<string, number | undefined> = { ArrowDown: 1, ArrowUp: -1 };
const MARGIN = 4;

/** Opens on a right click on a box, on the menu key, and from the details. */
export class NodeMenu {
  readonly element = element("div", { className: "popover menu nodeMenu", popover: "manual", role: "menu" });
  private opening = 0;

  constructor(
    private readonly stage: Stage,
    private readonly navigator: Navigator,
  ) {
    const { canvas } = stage.viewport;
    canvas.addEventListener("contextmenu", (event) => {
      // This also keeps VS Code from showing Cut, Copy and Paste.
      event.preventDefault();
      const box = stage.drawing?.at(event.target);
      if (!box) return;
      void navigator.select(box);
      void this.open(box, event.clientX, event.clientY);
    });
    canvas.addEventListener("keydown", (event) => {
      if (!navigator.box || !(event.key === "ContextMenu" || (event.key === "F10" && event.shiftKey))) return;
      event.preventDefault();
      event.stopPropagation();
      this.openBelow(navigator.box, navigator.box.element);
    });
    // A popover that the browser dismisses would go with the release of the button that opened it.
    window.addEventListener(
      "pointerdown",
      ({ target }) => this.element.contains(target as Node) || this.close(),
    );
    window.addEventListener("blur", () => this.close());
    this.element.addEventListener("keydown", (event) => this.onKey(event));
  }

  openBelow(target: Pick<Placed, "key" | "label">, anchor: Element): void {
    const { left, bottom } = anchor.getBoundingClientRect();
    void this.open(target, left, bottom);
  }

  private async open({ key, label }: Pick<Placed, "key" | "label">, x: number, y: number): Promise<void> {
    const { stage, navigator, element: menu } = this;
    if (stage.context.baseline !== undefined) return;
    const opening = ++this.opening;
    const asked = SECTIONS.map(async (section) => section({ key, label, stage, navigator }));
    // A model that cannot be read has no entries, and the banner says why.
    const sections = await Promise.all(asked.map((entries) => entries.catch(() => [])));
    if (opening !== this.opening) return;
    const groups = sections.filter((entries) => entries.length);
    fill(
      menu,
      ...groups.map((entries) => element("div", { role: "group" }, ...entries.map((one) => this.item(one)))),
    );
    menu.ariaLabel = label;
    menu.togglePopover(true);
    menu.style.left = `${Math.max(Math.min(x, innerWidth - menu.offsetWidth - MARGIN), MARGIN)}px`;
    menu.style.top = `${Math.max(Math.min(y, innerHeight - menu.offsetHeight - MARGIN), MARGIN)}px`;
    menu.querySelector("button")?.focus();
  }

  private item(entry: MenuEntry): HTMLElement {
    const choose = () => {
      this.close();
      this.stage.viewport.canvas.focus();
      entry.run();
    };
    return Object.assign(button("item", choose, entry.title), { role: "menuitem" });
  }

  private onKey(event: KeyboardEvent): void {
    const items = [...this.element.querySelectorAll("button")];
    const step = STEPS[event.key];
    if (step) {
      const next = items.findIndex((item) => item === document.activeElement) + step;
      items.at(next % items.length)?.focus();
    } else if (event.key === "Escape" || event.key === "Tab") {
      this.close();
      this.stage.viewport.canvas.focus();
    } else return;
    event.preventDefault();
  }

  private close(): void {
    this.opening++;
    this.element.togglePopover(false);
  }
}
