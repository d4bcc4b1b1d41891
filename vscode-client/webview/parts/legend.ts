import { element, fill } from "../dom";
import type { Stage } from "../stage";

export function legend(stage: Stage): HTMLElement {
  const entries = element("ul");
  const box = element("details", "legend", element("summary", {}, "Legend"), entries);
  box.open = stage.context.baseline !== undefined;
  let colorBy = stage.options.colorBy;
  stage.onChange((previous) => {
    const legend = stage.drawing?.picture.legend ?? [];
    box.hidden = !legend.length;
    if (stage.drawing === previous) return;
    // Colours that the user has just asked for need their key.
    box.open ||= stage.options.colorBy !== colorBy;
    colorBy = stage.options.colorBy;
    const rows = legend.map(({ label, color }) => {
      const swatch = element("span", "swatch");
      swatch.style.backgroundColor = color;
      return element("li", {}, swatch, label);
    });
    fill(entries, ...rows);
  });
  return box;
}
