import type { Crumb, Description, Target } from "../shared/protocol";
import { stepInto, trail } from "../shared/trail";
import type { Drawing, Placed } from "./drawing";
import { request, showSource } from "./host";
import type { Stage } from "./stage";
import { type Focus, renderOptions, withGroups } from "./state";
import { overlap } from "./viewport";

/** Below this share of the readable size, going to a node also zooms in on it. */
const TOO_SMALL_TO_READ = 0.5;

/** The selection, and every way of moving through a model. */
export class Navigator {
  /** The box that shows the selection. For a folded node it is that of its consumer. */
  box?: Placed;
  description?: Description;
  /** Where the part to extract starts, once the user has said so. */
  extractFrom?: { key: string; label: string };

  /** Ends the look-up of an earlier selection when a newer one begins. */
  private lookUp = new AbortController();
  private readonly listeners: (() => void)[] = [];

  constructor(
    private readonly stage: Stage,
    public key: string | undefined,
    public detailsOpen: boolean,
    /** The graphs through which the user came to one. */
    public walked: Crumb[] | undefined,
  ) {
    stage.onChange((previous) => {
      if (stage.drawing === previous) return;
      if (this.walked?.at(-1)?.id !== stage.drawing?.picture.graph) this.walked = undefined;
      void this.followDrawing(previous);
    });
    stage.viewport.keepInView(() => (this.box?.open ? undefined : this.box?.bounds));
  }

  get breadcrumbs(): Crumb[] {
    return trail(this.stage.drawing?.picture.breadcrumbs ?? [], this.walked);
  }

  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  /** Selects a box that is on show, and moves the text's cursor to it. */
  async select(box: Placed, openDetails = false, focusText = false): Promise<void> {
    const signal = this.begin();
    this.key = box.key;
    this.mark(box);
    const description = await this.describe({ key: box.key }, signal);
    if (signal.aborted) return;
    this.description = description;
    this.setDetailsOpen(openDetails || this.detailsOpen);
    const isPlaced = ["current", "moved"].includes(description?.source[0]?.state ?? "");
    if (description?.range) showSource(description.range, focusText);
    else if (focusText && isPlaced) this.goToSource();
  }

  clear(): void {
    this.begin();
    this.key = this.description = undefined;
    this.mark(undefined);
  }

  /** Opens the way to any node, folded or not, and selects it. */
  async goTo(key: string): Promise<void> {
    const signal = this.begin();
    const description = await this.describe({ key }, signal);
    if (!description) return;
    this.detailsOpen = true;
    if (description.range) showSource(description.range, false);
    await this.reach(description, signal);
    if (!signal.aborted && !this.stage.drawing?.find(key)) {
      // It is folded, or a member of a stack that is drawn once.
      await this.stage.show({ ...withGroups(this.stage.view, [key], true), reveal: [key] });
    }
    const { drawing } = this.stage;
    if (!signal.aborted && !this.box)
      this.mark(drawing?.find(description.path.findLast((one) => drawing.find(one))));
    this.arrive(signal);
  }

  /** Typing only moves the selection among the boxes on show, since opening more would draw unsaved text. */
  async follow(target: Target, typing = false): Promise<void> {
    const signal = this.begin();
    const description = await this.describe(target, signal);
    if (!description || (typing && !this.boxOf(description))) return;
    await this.reach(description, signal);
    if (!typing) this.arrive(signal);
  }

  /** A stack that is drawn once is open already, and opens further, into its members. */
  async toggle(box: Placed, open = !box.open || box.stack?.drawnOnce === true): Promise<void> {
    const { stage } = this;
    void this.select(box);
    const drawn = await stage.show(withGroups(stage.view, [box.key], open), { hold: box });
    if (drawn && this.box?.open === false) stage.viewport.bringIntoView(this.box.bounds);
  }

  /** What Enter and a double click do: open the box, else enter its graph, else go to its source. */
  activate(box: Placed): void {
    if (box.kind === "stub") void this.goTo(box.key);
    else if (box.open !== null) void this.toggle(box);
    else if (box.graphs[0] !== undefined) void this.enterGraph(box.graphs[0]);
    else void this.select(box, true, true);
  }

  /** Opens the Python of the selection. Frame 0 is the innermost. */
  goToSource(frame = 0): void {
    const key = this.description?.key ?? "";
    void request("goToSource", { key, frame, options: this.stage.options });
  }

  /** Any graph of the file, by the shortest way. */
  showGraph(graph: string): Promise<boolean> {
    this.clear();
    return this.stage.show({ ...this.stage.view, graph, focus: undefined }, "afresh");
  }

  /** One that the graph on show runs, or one on the way to it. */
  async enterGraph(graph: string): Promise<void> {
    const before = this.breadcrumbs;
    const drawn = await this.showGraph(graph);
    const picture = this.stage.drawing?.picture;
    if (!drawn || picture?.graph !== graph) return;
    this.walked = stepInto(before, picture.breadcrumbs);
    this.notify();
  }

  leaveGraph(): void {
    const outer = this.breadcrumbs.at(-2);
    if (outer) void this.enterGraph(outer.id);
  }

  setFocus(focus: Focus | undefined): void {
    void this.stage.show({ ...this.stage.view, focus }, focus && "afresh");
  }

  setExtractFrom(start: Navigator["extractFrom"]): void {
    this.extractFrom = start;
    this.notify();
  }

  /** The selection, from `extractFrom` on if that is set. With no key, what the focus shows. */
  extract(key?: string): void {
    const part = key === undefined ? { keys: [] } : { keys: [key], from: this.extractFrom?.key };
    void request("extract", { ...part, options: this.stage.options });
    this.setExtractFrom(undefined);
  }

  setDetailsOpen(open: boolean): void {
    const opens = open && !this.detailsOpen;
    this.detailsOpen = open;
    this.notify();
    // The pane may have taken the place of the selection. Of an open group, a part in sight is enough.
    const { box, stage } = this;
    if (opens && box && !(box.open && overlap(box.bounds, stage.viewport.visible)))
      stage.viewport.bringIntoView(box.bounds);
  }

  /** Selects a node, and opens the groups, or enters the graph, that its box is in. */
  private async reach(description: Description, signal: AbortSignal): Promise<void> {
    const { stage } = this;
    this.key = description.key;
    this.description = description;
    this.mark(this.boxOf(description));
    if (this.box) return;
    let { view } = stage;
    let { path } = description;
    if (view.focus ?? !stage.drawing?.find(path[0])) {
      view = { ...view, graph: description.graph, focus: undefined };
      path = (await this.describe({ key: description.key }, signal, view))?.path ?? path;
    }
    // Asking for a stack that is drawn once would open it into its members.
    const closed = path.slice(0, -1).filter((key) => !stage.drawing?.find(key)?.stack?.drawnOnce);
    if (!signal.aborted) await stage.show(withGroups(view, closed, true));
  }

  private arrive(signal: AbortSignal): void {
    const { drawing, viewport } = this.stage;
    if (signal.aborted || !this.box || !drawing) return;
    if (viewport.camera.scale < drawing.readableScale * TOO_SMALL_TO_READ && !this.box.open) {
      viewport.centre(this.box.bounds, drawing.readableScale);
    } else viewport.bringIntoView(this.box.bounds);
  }

  /** Finds the selection in a new picture, and asks for its details again, since its shapes may be new. */
  private async followDrawing(previous: Drawing | undefined): Promise<void> {
    const { key, box, stage } = this;
    if (key === undefined) return;
    const same = box?.key === key && previous ? stage.drawing?.counterpart(box, previous) : undefined;
    this.mark(same ?? stage.drawing?.find(key) ?? this.boxOf(this.description));
    const description = await this.describe({ key }, this.lookUp.signal);
    if (key !== this.key || !description) {
      if (key === this.key && !this.box) this.description = undefined;
      this.notify();
      return;
    }
    this.description = description;
    this.mark(this.box ?? this.boxOf(description));
  }

  private boxOf(description: Description | undefined): Placed | undefined {
    const { drawing } = this.stage;
    return description && (drawing?.find(description.key) ?? drawing?.find(description.path.at(-1)));
  }

  private async describe(
    target: Target,
    signal: AbortSignal,
    view = this.stage.view,
  ): Promise<Description | undefined> {
    const options = renderOptions(view, this.stage.context.defaults);
    // A file that cannot be described cannot be drawn either, and the banner says why.
    return (await request("describe", { ...target, options }, signal).catch(() => null)) ?? undefined;
  }

  private begin(): AbortSignal {
    this.lookUp.abort();
    this.lookUp = new AbortController();
    return this.lookUp.signal;
  }

  private mark(box: Placed | undefined): void {
    this.box = box;
    this.stage.drawing?.mark(box);
    this.notify();
  }

  private notify(): void {
    for (const listener of this.listeners) listener();
  }
}
