import { element } from "../dom";
import type { Navigator } from "../navigator";

/** Tells a screen reader what is selected. */
export function announcer(navigator: Navigator): HTMLElement {
  const region = element("div", { className: "announcer", ariaLive: "polite" });
  navigator.onChange(() => {
    const { description, box } = navigator;
    const state =
      typeof box?.open === "boolean" && (box.stack?.drawnOnce ? "drawn once" : box.open ? "open" : "closed");
    const text = [description?.title, description?.subtitle, state].filter(Boolean).join(", ");
    if (region.textContent !== text) region.textContent = text;
  });
  return region;
}
