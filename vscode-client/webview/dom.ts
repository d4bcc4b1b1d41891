import { pieces } from "../shared/pieces";
import { keepingFocus } from "./focus";

export type Child = Node | string | false | null | undefined;

type Properties<Tag extends keyof HTMLElementTagNameMap> = Partial<Omit<HTMLElementTagNameMap[Tag], "style">>;

/** Makes an element. Strings become text nodes, which is how a model's names stay text. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Properties<Tag> | string = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  Object.assign(made, typeof properties === "string" ? { className: properties } : properties);
  made.append(...present(children));
  return made;
}

/** Replaces the children, and keeps the keyboard's place among them. */
export function fill(parent: Element, ...children: Child[]): void {
  keepingFocus(parent, () => parent.replaceChildren(...present(children)));
}

function present(children: Child[]): (Node | string)[] {
  return children.filter((child): child is Node | string => Boolean(child));
}

/** Text that never wraps within a number, and within a shape only if that is longer than a line. */
export function unbroken(text: string): Node {
  const made = document.createDocumentFragment();
  const wrapping = (part: string) =>
    pieces(part).flatMap(({ text, kind }) =>
      kind === "number" ? element("span", "number", text) : kind === "joint" ? [text, element("wbr")] : text,
    );
  for (const [index, part] of text.split(/((?<!\S)[^\s×]*×\S*)/).entries()) {
    made.append(...(index % 2 ? [element("span", "shape", ...wrapping(part))] : wrapping(part)));
  }
  return made;
}

export function icon(name: string): HTMLElement {
  return element("span", { className: `codicon codicon-${name}`, ariaHidden: "true" });
}

export function button(className: string, onclick: () => void, ...children: Child[]): HTMLButtonElement {
  return element("button", { type: "button", className, onclick }, ...children);
}

export function iconButton(name: string, label: string, onclick: () => void): HTMLButtonElement {
  return Object.assign(button("tool", onclick, icon(name)), { title: label, ariaLabel: label });
}

export function select(label: string, choices: [value: string, text: string][], current: string) {
  const options = choices.map(([value, text]) =>
    element("option", { value, selected: value === current }, text),
  );
  return element("select", { ariaLabel: label }, ...options);
}

export function table(head: string[], rows: Child[][]): HTMLElement {
  const line = (tag: "th" | "td", cells: Child[]) =>
    element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  return element("table", {}, line("th", head), ...rows.map((row) => line("td", row)));
}

export function field(label: string, control: HTMLElement, title = ""): HTMLElement {
  return element("label", { className: "field", title }, element("span", {}, label), control);
}
