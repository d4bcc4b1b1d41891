import { element } from "./dom";
import type { Camera } from "./state";

export const ZOOM_STEP = 1.25;

const LARGEST_SCALE = 6;
const SMALLEST_SCALE = 0.05;
const MARGIN = 24;
/** A press that moves less than this many pixels is a click, not a drag. */
const DRAG_THRESHOLD = 4;
/** One notch of a wheel reports far more than one step of a pinch, so it is capped. */
const LARGEST_WHEEL_STEP = 25;
/** A picture that fits at this share of the readable size opens whole. */
const NEARLY_READABLE = 0.8;

/** Pans and zooms a sheet inside the canvas. Rectangles are in the sheet's coordinates. */
export class Viewport {
  readonly sheet = element("div", { className: "sheet", ariaHidden: "true" });
  readonly canvas = element("div", { className: "canvas", tabIndex: 0, role: "application" }, this.sheet);
  camera: Camera = { x: 0, y: 0, scale: 1 };
  content = new DOMRect(0, 0, 1, 1);

  private readonly listeners: (() => void)[] = [];

  constructor() {
    this.canvas.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    this.canvas.addEventListener("pointerdown", (event) => this.onPress(event));
    new ResizeObserver(() => this.move(this.camera)).observe(this.canvas);
  }

  /** The part of the sheet that is on show. */
  get visible(): DOMRect {
    const { x, y, scale } = this.camera;
    return new DOMRect(
      -x / scale,
      -y / scale,
      this.canvas.clientWidth / scale,
      this.canvas.clientHeight / scale,
    );
  }

  onMove(listener: () => void): void {
    this.listeners.push(listener);
  }

  /** When the canvas gets narrower, as beside a new editor, the area stays in sight if it was. */
  keepInView(area: () => DOMRect | undefined): void {
    let width = 0;
    new ResizeObserver(() => {
      const [kept, now] = [area(), this.visible];
      const before = new DOMRect(now.x, now.y, width / this.camera.scale, now.height);
      if (kept && now.width && now.width < before.width && overlap(kept, before)) this.bringIntoView(kept);
      width = this.canvas.clientWidth;
    }).observe(this.canvas);
  }

  move(camera: Camera): void {
    this.camera = camera;
    this.sheet.style.transform = `translate(${camera.x}px, ${camera.y}px) scale(${camera.scale})`;
    for (const listener of this.listeners) listener();
  }

  pan(dx: number, dy: number): void {
    const { x, y, scale } = this.camera;
    this.move({ x: x + dx, y: y + dy, scale });
  }

  zoom(factor: number, atX = this.canvas.clientWidth / 2, atY = this.canvas.clientHeight / 2): void {
    const { x, y, scale: old } = this.camera;
    const scale = clamp(old * factor, Math.min(SMALLEST_SCALE, this.fittingScale()), LARGEST_SCALE);
    this.move({ x: atX - ((atX - x) * scale) / old, y: atY - ((atY - y) * scale) / old, scale });
  }

  fit(largestScale: number): void {
    this.centre(this.content, Math.min(largestScale, this.fittingScale()));
  }

  centre(on: DOMRect, scale = this.camera.scale): void {
    const { x, y } = middle(on);
    this.move({
      x: this.canvas.clientWidth / 2 - x * scale,
      y: this.canvas.clientHeight / 2 - y * scale,
      scale,
    });
  }

  /** Opens at a readable size, near `start`, and wastes no room beyond the picture's edges. */
  open(start: DOMRect | undefined, scale: number): void {
    if (!start || this.fittingScale() >= scale * NEARLY_READABLE) {
      this.fit(scale);
      return;
    }
    const place = (point: number, length: number, room: number) =>
      length * scale + 2 * MARGIN <= room
        ? (room - length * scale) / 2
        : clamp(room / 2 - point * scale, room - MARGIN - length * scale, MARGIN);
    const { x, y } = middle(start);
    const { clientWidth, clientHeight } = this.canvas;
    this.move({
      x: place(x, this.content.width, clientWidth),
      y: place(y, this.content.height, clientHeight),
      scale,
    });
  }

  /** Pans as little as shows `area`, or centres it if it is far away. Of a large area, the top is shown. */
  bringIntoView(area: DOMRect): void {
    const view = this.visible;
    const margin = MARGIN / this.camera.scale;
    const width = Math.min(area.width, view.width - 2 * margin);
    const height = Math.min(area.height, view.height - 2 * margin);
    const part = new DOMRect(middle(area).x - width / 2, area.y, width, height);
    if (!overlap(part, view)) {
      this.centre(part);
      return;
    }
    const shift = (before: number, after: number) =>
      before < 0 ? margin - before : after < 0 ? after - margin : 0;
    const dx = shift(part.left - view.left, view.right - part.right);
    const dy = shift(part.top - view.top, view.bottom - part.bottom);
    this.pan(dx * this.camera.scale, dy * this.camera.scale);
  }

  /** Puts the top of `next` where that of `previous` was on the screen. */
  hold(previous: DOMRect, next: DOMRect): void {
    const { scale } = this.camera;
    this.pan((middle(previous).x - middle(next).x) * scale, (previous.y - next.y) * scale);
  }

  private fittingScale(): number {
    const room = (length: number) => Math.max(length - 2 * MARGIN, MARGIN);
    const { clientWidth, clientHeight } = this.canvas;
    return Math.min(room(clientWidth) / this.content.width, room(clientHeight) / this.content.height);
  }

  private onWheel(event: WheelEvent): void {
    event.preventDefault();
    const { left, top } = this.canvas.getBoundingClientRect();
    if (event.ctrlKey || event.metaKey) {
      const step = clamp(event.deltaY, -LARGEST_WHEEL_STEP, LARGEST_WHEEL_STEP) / LARGEST_WHEEL_STEP;
      this.zoom(ZOOM_STEP ** -step, event.clientX - left, event.clientY - top);
    } else if (event.shiftKey && event.deltaX === 0) this.pan(-event.deltaY, 0);
    else this.pan(-event.deltaX, -event.deltaY);
  }

  private onPress(press: PointerEvent): void {
    if (press.button > 1) return;
    const drag = new AbortController();
    const { signal } = drag;
    let last = press;
    const onMove = (event: PointerEvent) => {
      const [dx, dy] = [event.clientX - last.clientX, event.clientY - last.clientY];
      if (last === press) {
        if (Math.hypot(dx, dy) < DRAG_THRESHOLD) return;
        this.canvas.setPointerCapture(press.pointerId);
        this.canvas.classList.add("dragging");
        // The click that ends a drag must not change the selection.
        window.addEventListener("click", (click) => click.stopPropagation(), { capture: true, signal });
      }
      if (event.buttons) this.pan(dx, dy);
      last = event;
    };
    const onRelease = () => {
      this.canvas.classList.remove("dragging");
      setTimeout(() => drag.abort());
    };
    window.addEventListener("pointermove", onMove, { signal });
    window.addEventListener("pointerup", onRelease, { signal });
    window.addEventListener("pointercancel", onRelease, { signal });
  }
}

export function middle({ x, y, width, height }: DOMRect): DOMPoint {
  return new DOMPoint(x + width / 2, y + height / 2);
}

export function overlap(a: DOMRect, b: DOMRect): boolean {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

export function clamp(value: number, least: number, most: number): number {
  return Math.min(Math.max(value, least), most);
}
