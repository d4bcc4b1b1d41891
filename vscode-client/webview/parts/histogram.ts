import type { Histogram, WeightDetails } from "../../shared/protocol";
import { messageOf } from "../../shared/wording";
import { type Child, element, fill } from "../dom";
import { request } from "../host";

/** A weight's range, findings and histogram. It fills itself in once the weight has been read. */
export function distribution(key: string, signal: AbortSignal): HTMLElement {
  const place = element("div", "distribution", element("p", "hint", "Reading…"));
  request("describeWeight", { key }, signal).then(
    (details) => fill(place, ...content(details)),
    (error: unknown) => fill(place, element("p", "error", messageOf(error))),
  );
  return place;
}

function content({ weight, cells, histogram }: WeightDetails): Child[] {
  const zeros = cells.zeros && `${cells.zeros} zeros`;
  const range = [cells.min, zeros, cells.max].map((text) => element("small", {}, text));
  const hasSpread = histogram !== null && histogram.counts.length > 1;
  return [
    hasSpread && bars(histogram, `Histogram from ${cells.min} to ${cells.max}`),
    hasSpread && element("div", "range", ...range),
    !hasSpread &&
      cells.min &&
      element("p", {}, `Every ${weight.nonFinite ? "finite " : ""}value is ${cells.min}.`),
    cells.notes && element("p", weight.isBad ? "error" : "", cells.notes),
    !cells.min && !cells.notes && element("p", "hint", "It has no range."),
  ];
}

function bars({ counts, edges }: Histogram, label: string): HTMLElement {
  const tallest = Math.max(...counts);
  const edge = (index: number) => Number(edges[index]?.toPrecision(4));
  const bins = counts.map((count, index) => {
    const bar = element("div", count ? "filled" : "");
    bar.style.height = `${(100 * count) / tallest}%`;
    return element("div", { title: `${edge(index)} to ${edge(index + 1)}: ${count.toLocaleString()}` }, bar);
  });
  return element("div", { className: "histogram", role: "img", ariaLabel: label }, ...bins);
}
