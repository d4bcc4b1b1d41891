import type { Drawing, Placed } from "./drawing";
import type { Navigator } from "./navigator";
import type { Stage } from "./stage";
import { middle, overlap, ZOOM_STEP } from "./viewport";

type Direction = readonly [x: number, y: number];

const ARROWS: Record<string, Direction | undefined> = {
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
};
const PAN_STEP = 80;
/** The strip along the top of a box that holds its title, in the picture's units. */
const HEADER_HEIGHT = 26;
/** How much worse a step to the side is than a step ahead, when an arrow key looks for the next box. */
const SIDEWAYS_COST = 2;

/** Turns clicks and keys on the canvas into moves. */
export function listenForGestures(stage: Stage, navigator: Navigator, startSearch: () => void): void {
  const { viewport } = stage;

  // What the first click of a possible double click selected. One that opened or closed a box has done enough.
  let clicked: Placed | undefined;
  // The second click is taken wherever it lands, since the details pane may have opened under the pointer.
  const onAnyClick = (event: MouseEvent) => {
    if (clicked && event.detail === 2) {
      event.stopPropagation();
      navigator.activate(clicked);
    }
    clicked = undefined;
  };
  window.addEventListener("click", onAnyClick, { capture: true });
  viewport.canvas.addEventListener("click", (event) => {
    if (event.detail > 1) return;
    const box = stage.drawing?.at(event.target);
    if (!box) navigator.clear();
    else if (box.kind === "stub") navigator.activate(box);
    else if (togglesAt(box, event, viewport.camera.scale)) {
      // The pane comes with the description, by when the box is as large as it will be.
      navigator.detailsOpen = true;
      navigator.activate(box);
    } else void navigator.select((clicked = box), true);
  });

  // The browser's :focus-visible is also true of focus that a script gave, which would frame every new preview.
  window.addEventListener("keyup", ({ key }) => {
    if (key === "Tab") viewport.canvas.classList.add("keyboard");
  });
  window.addEventListener("pointerdown", () => viewport.canvas.classList.remove("keyboard"));

  const step = (direction: Direction) => {
    const { drawing } = stage;
    const alongFlow = ["LR", "RL"].includes(String(stage.options.rankdir)) === (direction[0] !== 0);
    const next =
      drawing &&
      (navigator.box ? towards(drawing, navigator.box, direction, alongFlow) : inSight(stage, drawing));
    if (!next) return;
    viewport.bringIntoView(next.bounds);
    void navigator.select(next);
  };
  const keys: Record<string, (() => void) | undefined> = {
    Enter: () => {
      if (navigator.box) navigator.activate(navigator.box);
    },
    " ": () => navigator.setDetailsOpen(!navigator.detailsOpen),
    Backspace: () => {
      const { box } = navigator;
      const group = box?.open ? box : box && stage.drawing?.parentOf(box);
      if (group?.open) void navigator.toggle(group, false);
      else navigator.leaveGraph();
    },
    Escape: () => {
      if (stage.busy) stage.cancel();
      else if (navigator.key === undefined && stage.view.focus) navigator.setFocus(undefined);
      else navigator.clear();
    },
    Home: () => viewport.open(stage.drawing?.start?.bounds, stage.drawing?.readableScale ?? 1),
    "+": () => viewport.zoom(ZOOM_STEP),
    "=": () => viewport.zoom(ZOOM_STEP),
    "-": () => viewport.zoom(1 / ZOOM_STEP),
    "0": () => viewport.fit(stage.drawing?.readableScale ?? 1),
    "/": startSearch,
  };

  viewport.canvas.addEventListener("keydown", (event) => {
    const direction = ARROWS[event.key];
    const action = keys[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || !(direction ?? action)) return;
    event.preventDefault();
    viewport.canvas.classList.add("keyboard");
    if (!direction) action?.();
    else if (event.shiftKey) viewport.pan(-direction[0] * PAN_STEP, -direction[1] * PAN_STEP);
    else step(direction);
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "f" && (event.ctrlKey || event.metaKey)) startSearch();
  });
  // VS Code focuses the page as a whole, and the keys should work at once.
  window.addEventListener("focus", () => {
    if (document.activeElement === document.body) viewport.canvas.focus();
  });
}

/** A closed group opens wherever it is clicked. A call, or an open group, has its sign in its title. */
function togglesAt(box: Placed, event: MouseEvent, scale: number): boolean {
  // An open group's title may stand lower, beside its first box.
  const onText = box.open === true && event.target === box.element.querySelector("text");
  const onTitle = onText || event.clientY - box.element.getBoundingClientRect().top < HEADER_HEIGHT * scale;
  return box.open !== null && (onTitle || (box.kind === "group" && !box.open));
}

/** The next box in a direction: the nearest, but along the flow one that an edge leads to. */
function towards(drawing: Drawing, from: Placed, [x, y]: Direction, alongFlow: boolean): Placed | undefined {
  const origin = from.open ? new DOMPoint(middle(from.bounds).x, from.bounds.y) : middle(from.bounds);
  const reach = from.open ? 0 : Math.abs(x * from.bounds.width + y * from.bounds.height) / 2;
  const cost = ({ bounds, open }: Placed) => {
    const [dx, dy] = [middle(bounds).x - origin.x, middle(bounds).y - origin.y];
    const ahead = dx * x + dy * y;
    return open || ahead <= reach ? Infinity : ahead + SIDEWAYS_COST * Math.abs(dx * y + dy * x);
  };
  return cheapest(alongFlow ? drawing.neighbours(from) : [], cost) ?? cheapest(drawing.boxes, cost);
}

function inSight(stage: Stage, drawing: Drawing): Placed | undefined {
  const seen = (box: Placed) => !box.open && overlap(box.bounds, stage.viewport.visible);
  return drawing.start && seen(drawing.start) ? drawing.start : (drawing.boxes.find(seen) ?? drawing.start);
}

function cheapest(boxes: Placed[], cost: (box: Placed) => number): Placed | undefined {
  return boxes.filter((box) => cost(box) < Infinity).sort((a, b) => cost(a) - cost(b))[0];
}
