import type { Hit } from "../../shared/protocol";
import { extent, messageOf } from "../../shared/wording";
import { element, fill, icon, unbroken } from "../dom";
import { request } from "../host";
import type { Navigator } from "../navigator";
import type { Stage } from "../stage";

const TYPING_PAUSE_MS = 120;
const SYNTAX =
  "Names and op types, or op:Conv  attr:padding=SAME  shape:1x4  dtype:int8  between:A,B  /regex/";

/** The search box, and its list of hits from the whole model. */
export class Search {
  readonly element: HTMLElement;

  private readonly input = element("input", {
    placeholder: "Search",
    role: "combobox",
    ariaLabel: "Search the model",
    spellcheck: false,
  });
  private readonly list = element("div", { id: "hits", role: "listbox", ariaLabel: "Search results" });
  private readonly summary = element("p", { className: "hint", role: "status" }, SYNTAX);
  private readonly results = element("div", "results", this.list, this.summary);
  private hits: Hit[] = [];
  private active = 0;
  private running = new AbortController();
  private answered = Promise.resolve();

  constructor(
    private readonly stage: Stage,
    private readonly navigator: Navigator,
  ) {
    this.element = element("div", "search", icon("search"), this.input, this.results);
    this.input.setAttribute("aria-controls", this.list.id);
    this.input.oninput = this.input.onfocus = () => (this.answered = this.search());
    this.input.onkeydown = (event) => this.onKey(event);
    stage.onNewContent(() => {
      if (document.activeElement === this.input) this.answered = this.search();
    });
    // The list shows while the box has the focus, so a click in it must not take that away.
    this.results.onmousedown = (event) => event.preventDefault();
  }

  focus(): void {
    this.input.focus();
    this.input.select();
  }

  private async search(): Promise<void> {
    this.running.abort();
    const { signal } = (this.running = new AbortController());
    const query = this.input.value.trim();
    if (!query) {
      this.show([], SYNTAX);
      return;
    }
    try {
      await new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE_MS));
      signal.throwIfAborted();
      const { hits, total } = await request("search", { query, options: this.stage.options }, signal);
      this.show(hits, extent(hits.length, total, "result"));
    } catch (error) {
      if (!signal.aborted) this.show([], messageOf(error));
    }
  }

  private show(hits: Hit[], summary: string): void {
    // Coming back to the same hits goes on from the one that was chosen last.
    const active = JSON.stringify(hits) === JSON.stringify(this.hits) ? this.active : 0;
    this.hits = hits;
    this.summary.textContent = summary;
    const rows = hits.map((hit, index) => {
      return element(
        "div",
        { id: `hit-${index}`, className: "item", role: "option", onclick: () => this.choose(index) },
        element("span", {}, unbroken(hit.label), element("small", {}, unbroken(hit.detail))),
      );
    });
    fill(this.list, ...rows);
    this.activate(active);
  }

  private activate(index: number): void {
    this.active = index;
    [...this.list.children].forEach((row, at) => (row.ariaSelected = String(at === index)));
    this.list.children[index]?.scrollIntoView({ block: "nearest" });
    this.input.setAttribute("aria-activedescendant", `hit-${index}`);
  }

  private choose(index: number): void {
    const hit = this.hits[index];
    if (!hit) return;
    this.active = index;
    this.stage.viewport.canvas.focus();
    void this.navigator.goTo(hit.key);
  }

  private onKey(event: KeyboardEvent): void {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && this.hits.length) this.activate((this.active + step + this.hits.length) % this.hits.length);
    else if (event.key === "Enter") void this.answered.then(() => this.choose(this.active));
    else if (event.key === "Escape") this.stage.viewport.canvas.focus();
    else return;
    event.preventDefault();
  }
}
