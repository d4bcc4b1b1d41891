import {
  type Ability,
  BAD_ARGUMENT,
  CANCELLED,
  type Context,
  type Options,
  type Picture,
} from "../shared/protocol";
import { messageOf } from "../shared/wording";
import { Drawing, type Placed } from "./drawing";
import { request, RequestFailed } from "./host";
import { FIRST_VIEW, type Place, renderOptions, type View } from "./state";
import { middle, overlap, Viewport } from "./viewport";

/** Where a new picture goes: with a given box where it was, or opened afresh. By default, what is on show stays. */
export type Placement = { hold: Placed } | "afresh";

/** Keeps the picture in step with the view that was asked for, and keeps the last good one when that fails. */
export class Stage {
  readonly viewport = new Viewport();
  drawing?: Drawing;
  /** The latest answer. It differs from the picture on show if broken text left nothing to draw. */
  answer?: Picture;
  failure?: RequestFailed;
  /** Whether the file has changed since the picture on show was drawn. */
  isOutdated = false;

  /** The view of the picture on show. */
  private shown: View;
  private readonly contentListeners: (() => void)[] = [];
  private running?: AbortController;
  private latest = Promise.resolve(false);
  private placement?: Placement;
  private readonly listeners: ((previous: Drawing | undefined) => void)[] = [];

  constructor(
    public context: Context,
    public view: View,
    private readonly savedPlace: Place | undefined,
  ) {
    this.shown = view;
  }

  get busy(): boolean {
    return this.running !== undefined;
  }

  get options(): Options {
    return renderOptions(this.view, this.context.defaults);
  }

  get place(): Place | undefined {
    if (!this.drawing) return this.savedPlace;
    const [box] = this.landmarks(this.drawing);
    const landmark = box && { key: box.key, x: middle(box.bounds).x, y: box.bounds.y };
    return { camera: this.viewport.camera, landmark };
  }

  /** The listener is given the drawing from before the change. */
  onChange(listener: (previous: Drawing | undefined) => void): void {
    this.listeners.push(listener);
  }

  /** For what was read from the file. The listener is called when a picture of other content is on show. */
  onNewContent(listener: () => void): void {
    this.contentListeners.push(listener);
  }

  can(ability: Ability): boolean {
    return this.drawing?.picture.abilities.includes(ability) ?? false;
  }

  /** After a change to the file. */
  showNewContent(): void {
    this.isOutdated = true;
    void this.show();
  }

  /** Draws a view, ending any earlier request. Gives whether a new picture is on show. */
  show(view: View = this.view, placement?: Placement): Promise<boolean> {
    this.running?.abort();
    this.view = view;
    this.placement = placement ?? this.placement;
    this.latest = this.draw();
    return this.latest;
  }

  /** For news that should not delay the picture that is on its way. */
  async showAgainWhenIdle(): Promise<void> {
    await this.latest;
    if (!this.busy) await this.show();
  }

  /** Takes news from the host, and draws again if the server is new or the settings ask for another picture. */
  setContext(context: Context): void {
    const [wasReady, options] = [this.context.server.state === "ready", JSON.stringify(this.options)];
    this.context = context;
    // No change to the file is seen while there is no server.
    this.isOutdated ||= !wasReady && this.drawing !== undefined;
    const outOfDate = !wasReady || options !== JSON.stringify(this.options);
    if (context.server.state === "ready" && outOfDate) void this.show();
    else this.notify(this.drawing);
  }

  cancel(): void {
    this.running?.abort();
  }

  dismissFailure(): void {
    this.failure = undefined;
    this.notify(this.drawing);
  }

  reset(): void {
    void this.show(FIRST_VIEW, "afresh");
  }

  private async draw(): Promise<boolean> {
    const previous = this.drawing;
    const run = (this.running = new AbortController());
    this.notify(previous);
    try {
      const picture = await request("render", { options: this.options }, run.signal);
      this.failure = undefined;
      this.accept(picture);
    } catch (error) {
      if (this.running !== run) return await this.latest;
      const failure = error instanceof RequestFailed ? error : new RequestFailed(0, messageOf(error));
      const { code } = failure;
      if (code === BAD_ARGUMENT && this.view === this.shown && (this.view.graph ?? this.view.focus)) {
        // The file changed, and what was on show is no longer in it.
        return await this.show({ ...this.view, graph: undefined, focus: undefined }, "afresh");
      }
      this.failure = code === CANCELLED && previous ? undefined : failure;
      this.view = this.shown;
    }
    this.running = undefined;
    this.placement = undefined;
    this.notify(previous);
    return this.drawing !== previous;
  }

  private accept(picture: Picture): void {
    this.answer = picture;
    const broken = picture.problems.some(({ code }) => code === "syntax");
    const wasOutdated = this.isOutdated;
    this.isOutdated = broken && !picture.boxes.length && this.drawing !== undefined;
    if (this.isOutdated) return;
    const previous = this.drawing;
    // Before the old picture leaves the page, and with it the pointer's place.
    const landmarks = previous ? this.landmarks(previous) : [];
    const drawing = (this.drawing = new Drawing(picture, this.viewport.sheet));
    this.shown = this.view;
    this.viewport.content = drawing.bounds;
    const kept = previous ? this.keepPlace(previous, drawing, landmarks) : this.restorePlace(drawing);
    if (!kept || !overlap(this.viewport.visible, drawing.bounds)) {
      const start = drawing.find(this.view.focus?.key) ?? drawing.start;
      this.viewport.open(start?.bounds, drawing.readableScale);
    }
    if (wasOutdated && previous) for (const listener of this.contentListeners) listener();
  }

  private keepPlace(previous: Drawing, drawing: Drawing, landmarks: Placed[]): boolean {
    if (this.placement === "afresh" || previous.picture.graph !== drawing.picture.graph) return false;
    for (const box of [...(this.placement ? [this.placement.hold] : []), ...landmarks]) {
      const next = drawing.counterpart(box, previous);
      if (next) {
        this.viewport.hold(box.bounds, next.bounds);
        return true;
      }
    }
    return false;
  }

  private restorePlace(drawing: Drawing): boolean {
    if (!this.savedPlace) return false;
    const { camera, landmark } = this.savedPlace;
    this.viewport.move(camera);
    const box = drawing.find(landmark?.key);
    if (landmark && box) this.viewport.hold(new DOMRect(landmark.x, landmark.y), box.bounds);
    return true;
  }

  /** What the eye is on: the selection, the box under the pointer or the start if in sight, then the boxes nearest to the middle. */
  private landmarks(drawing: Drawing): Placed[] {
    const { visible } = this.viewport;
    const eye = middle(visible);
    const distance = ({ bounds }: Placed) => Math.hypot(middle(bounds).x - eye.x, bounds.y - eye.y);
    const first = [drawing.marked, drawing.pointedAt, drawing.start].flatMap((box) =>
      box && overlap(box.bounds, visible) ? box : [],
    );
    return [
      ...first,
      ...drawing.boxes.filter(({ kind }) => kind !== "stub").sort((a, b) => distance(a) - distance(b)),
    ];
  }

  private notify(previous: Drawing | undefined): void {
    for (const listener of this.listeners) listener(previous);
  }
}
