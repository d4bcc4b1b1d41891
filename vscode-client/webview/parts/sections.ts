// The titled lists of facts that Details, Costs and Review are made of.

import type { Description, Row } from "../../shared/protocol";
import { button, type Child, element, unbroken } from "../dom";
import type { Navigator } from "../navigator";

export function listed(sections: Description["sections"], navigator: Navigator): HTMLElement[] {
  return sections.map(({ title, rows }) =>
    section(title, element("dl", {}, ...rows.flatMap((one) => row(one, navigator)))),
  );
}

export function section(title: string, body: HTMLElement): HTMLElement {
  return element("section", { ariaLabel: title }, element("h3", {}, title), body);
}

function row({ label, value, detail, key, graph }: Row, navigator: Navigator): Child[] {
  const follow =
    typeof graph === "string"
      ? () => void navigator.enterGraph(graph)
      : key && (() => void navigator.goTo(key));
  const shown = follow
    ? button("link", follow, element("span", { className: "clipped", title: value }, unbroken(value)))
    : element("span", {}, unbroken(value));
  return [
    label && element("dt", {}, unbroken(label)),
    element("dd", label ? "" : "alone", shown, detail && element("small", {}, unbroken(detail))),
  ];
}
