import type { Box, Picture } from "../shared/protocol";

/** The size at which a picture's text is comfortable to read, in pixels. */
const READABLE_TEXT = 13;
const SHAPES = "path, polygon, ellipse, rect";
const MARKS = ["selected", "neighbour", "linked"];

/** A box of the picture, with its element and its place in the picture's own coordinates. */
export interface Placed extends Box {
  element: SVGGElement;
  bounds: DOMRect;
}

/** One picture in the page: finds its boxes, and marks the selection in it. */
export class Drawing {
  readonly boxes: Placed[];
  readonly bounds: DOMRect;
  readonly readableScale: number;
  marked?: Placed;

  private readonly svg: SVGSVGElement;
  private readonly byId: Map<string, Placed>;

  constructor(
    readonly picture: Picture,
    sheet: HTMLElement,
  ) {
    this.svg = parse(picture.content);
    const { width, height } = this.svg.viewBox.baseVal;
    this.svg.setAttribute("width", String(width));
    this.svg.setAttribute("height", String(height));
    this.bounds = new DOMRect(0, 0, width, height);
    sheet.replaceChildren(this.svg);

    const root = this.svg.querySelector<SVGGElement>("g.graph");
    const toPicture = DOMMatrix.fromMatrix(root?.transform.baseVal.consolidate()?.matrix);
    const found = picture.boxes.flatMap((box) => {
      const element = this.svg.getElementById(box.id);
      return element instanceof SVGGElement ? [{ box, element, outline: element.querySelector(SHAPES) }] : [];
    });
    this.boxes = found.map(({ box, element }) => ({
      ...box,
      element,
      bounds: transformed(element.getBBox(), toPicture),
    }));
    const faulty = new Set(
      picture.problems.filter(({ severity }) => severity === "error").map(({ key }) => key),
    );
    // Classes are added after all the measuring, so that the browser lays the picture out once.
    for (const { box, element, outline } of found) {
      outline?.classList.add("outline");
      element.classList.add("box");
      element.classList.toggle("faulty", faulty.has(box.key));
      element.dataset.label = box.label;
    }
    this.byId = new Map(this.boxes.map((box) => [box.id, box]));
    const fontSize = Number(this.svg.querySelector(".node text")?.getAttribute("font-size") ?? READABLE_TEXT);
    this.readableScale = READABLE_TEXT / (fontSize * toPicture.a);
  }

  get start(): Placed | undefined {
    return this.byId.get(this.picture.start ?? "") ?? this.boxes.find((box) => !box.open);
  }

  get pointedAt(): Placed | undefined {
    return this.at(this.svg.querySelector(".node.box:hover"));
  }

  /** Stubs and tensors share their node's key, and yield to the node's own box. */
  find(key: string | undefined): Placed | undefined {
    const all = this.boxes.filter((box) => box.key === key && box.kind !== "stub");
    return all.find((box) => box.kind !== "tensor") ?? all[0];
  }

  /** The box here that stands for one of another drawing. A function open at two calls repeats its keys. */
  counterpart(box: Placed, other: Drawing): Placed | undefined {
    const alike = (one: Placed) => one.key === box.key && one.kind === box.kind;
    return this.boxes.filter(alike)[other.boxes.filter(alike).indexOf(box)] ?? this.find(box.key);
  }

  at(target: EventTarget | null): Placed | undefined {
    return target instanceof Element ? this.byId.get(target.closest(".box")?.id ?? "") : undefined;
  }

  parentOf(box: Placed): Placed | undefined {
    return this.byId.get(box.parent ?? "");
  }

  neighbours(box: Placed): Placed[] {
    return this.edgesOf(box).flatMap(({ from, to }) => this.byId.get(from === box.id ? to : from) ?? []);
  }

  mark(box: Placed | undefined): void {
    for (const marked of this.svg.querySelectorAll(`.${MARKS.join(", .")}`))
      marked.classList.remove(...MARKS);
    this.marked = box;
    if (!box) return;
    box.element.classList.add("selected");
    for (const neighbour of this.neighbours(box)) neighbour.element.classList.add("neighbour");
    for (const edge of this.edgesOf(box))
      this.svg.querySelector(`#${CSS.escape(edge.id)}`)?.classList.add("linked");
  }

  /** The boxes that the line under the cursor made. */
  markLine(boxes: Placed[]): void {
    for (const marked of this.svg.querySelectorAll(".of-line")) marked.classList.remove("of-line");
    for (const box of boxes) box.element.classList.add("of-line");
  }

  private edgesOf(box: Placed) {
    return this.picture.edges.filter(({ from, to }) => from === box.id || to === box.id);
  }
}

function parse(content: string): SVGSVGElement {
  const svg = new DOMParser().parseFromString(content, "image/svg+xml").documentElement;
  if (!(svg instanceof SVGSVGElement)) throw new Error("The server's picture is not well-formed SVG.");
  // Graphviz titles each element with its generated id, which would show as a tooltip.
  for (const title of svg.querySelectorAll("g > title")) title.remove();
  // VS Code would follow a link, and the preview has no use for any.
  for (const link of svg.querySelectorAll("a")) link.removeAttribute("xlink:href");
  return svg;
}

/** Graphviz's own transform only scales and shifts. */
function transformed({ x, y, width, height }: DOMRect, { a, d, e, f }: DOMMatrix): DOMRect {
  return new DOMRect(x * a + e, y * d + f, width * a, height * d);
}
