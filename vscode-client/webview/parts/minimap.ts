import { element } from "../dom";
import type { Drawing, Placed } from "../drawing";
import type { Navigator } from "../navigator";
import type { Stage } from "../stage";
import { clamp } from "../viewport";

const LONGEST_SIDE = 150;
/** A long chain is stretched to this width, or it would be a line that nobody could aim at. */
const SHORTEST_SIDE = 44;

/** The whole picture in small, with the part on show framed. Pressing or dragging in it goes there. */
export function minimap(stage: Stage, navigator: Navigator): HTMLElement {
  const { viewport } = stage;
  const canvas = element("canvas");
  const frame = element("div", "frame");
  const map = element("div", { className: "minimap", ariaHidden: "true", hidden: true }, canvas, frame);

  const placeFrame = () => {
    const { visible, content } = viewport;
    const fits = visible.width >= content.width && visible.height >= content.height;
    map.hidden = fits || !stage.context.minimap || !stage.drawing;
    const share = (part: number, whole: number) => `${100 * clamp(part / whole, 0, 1)}%`;
    frame.style.inset = [
      share(visible.top, content.height),
      share(content.width - visible.right, content.width),
      share(content.height - visible.bottom, content.height),
      share(visible.left, content.width),
    ].join(" ");
  };
  const update = () => {
    if (stage.drawing) paint(canvas, stage.drawing, navigator.box);
    placeFrame();
  };
  const goThere = (event: PointerEvent) => {
    if (!event.buttons) return;
    const { left, top, width, height } = canvas.getBoundingClientRect();
    const x = clamp((event.clientX - left) / width, 0, 1) * viewport.content.width;
    const y = clamp((event.clientY - top) / height, 0, 1) * viewport.content.height;
    viewport.centre(new DOMRect(x, y));
  };
  map.onpointerdown = (event) => {
    map.setPointerCapture(event.pointerId);
    goThere(event);
  };
  map.onpointermove = goThere;
  viewport.onMove(placeFrame);
  stage.onChange(update);
  navigator.onChange(update);
  return map;
}

function paint(canvas: HTMLCanvasElement, { bounds, boxes }: Drawing, selected: Placed | undefined): void {
  const scale = LONGEST_SIDE / Math.max(bounds.width, bounds.height);
  const width = Math.max(bounds.width * scale, SHORTEST_SIDE);
  const height = Math.max(bounds.height * scale, SHORTEST_SIDE);
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  const pen = canvas.getContext("2d");
  if (!pen) return;
  const [sx, sy] = [canvas.width / bounds.width, canvas.height / bounds.height];
  const draw = ({ bounds: { x, y, width, height } }: Placed, color: string, alpha: number, least: number) => {
    pen.fillStyle = color;
    pen.globalAlpha = alpha;
    pen.fillRect(x * sx, y * sy, Math.max(width * sx, least), Math.max(height * sy, least));
  };
  const { color, borderColor: accent } = getComputedStyle(canvas);
  for (const box of boxes) draw(box, color, box.open ? 0.07 : 0.45, 0.5);
  if (selected) draw(selected, accent, selected.open ? 0.4 : 1, 3);
}
