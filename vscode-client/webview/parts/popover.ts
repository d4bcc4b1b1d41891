import type { Action } from "../../shared/protocol";
import { button, type Child, element, fill, iconButton } from "../dom";
import { run } from "../host";

export interface Popover {
  button: HTMLButtonElement;
  panel: HTMLElement;
  close(): void;
  refresh(): void;
}

/** A toolbar button with a panel under it. The browser closes it on Escape or a click elsewhere. */
export function popover(iconName: string, label: string, content: () => Child[]): Popover {
  const panel = element("div", { className: "popover", popover: "auto", role: "dialog", ariaLabel: label });
  const opener = iconButton(iconName, label, () => undefined);
  opener.popoverTargetElement = panel;
  panel.addEventListener("beforetoggle", () => {
    if (!panel.matches(":popover-open")) fill(panel, ...content());
  });
  return {
    button: opener,
    panel,
    close: () => panel.hidePopover(),
    refresh: () => {
      if (panel.matches(":popover-open")) fill(panel, ...content());
    },
  };
}

/** An entry that closes its menu, and has the host run a command. */
export function actionItem(menu: Popover, action: Action, title: string, className = "item"): HTMLElement {
  const choose = () => {
    menu.close();
    run(action);
  };
  return button(className, choose, title);
}
