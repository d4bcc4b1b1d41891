import { type Child, element, fill, iconButton } from "../dom";

export interface Popover {
  button: HTMLButtonElement;
  panel: HTMLElement;
  close(): void;
  refresh(): void;
}

/** A toolbar button with a panel under it. The browser closes it on Escape or a click elsewhere. */
export function popover(iconName: string, label: string, content: () => Child[]): Popover {
  const panel = element("div", { className: "popover", popover: "auto", role: "dialog", ariaLabel: label });
  const button = iconButton(iconName, label, () => undefined);
  button.popoverTargetElement = panel;
  panel.addEventListener("beforetoggle", () => {
    if (!panel.matches(":popover-open")) fill(panel, ...content());
  });
  return {
    button,
    panel,
    close: () => panel.hidePopover(),
    refresh: () => {
      if (panel.matches(":popover-open")) fill(panel, ...content());
    },
  };
}
