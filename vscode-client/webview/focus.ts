const CONTROLS = "button, input, select, summary";

/** Runs a change to the page. If that takes the control with the focus away, the nearest thing to it gets it. */
export function keepingFocus(place: Element, change: () => void): void {
  const focused = document.activeElement;
  // Focusing anything would take the keyboard from the editor that has it.
  const isAtStake = focused !== null && place.contains(focused) && document.hasFocus();
  change();
  if (!isAtStake || (document.activeElement === focused && focused.checkVisibility())) return;
  const again = [...place.querySelectorAll<HTMLElement>(CONTROLS)].filter(
    (one) => nameOf(one) === nameOf(focused),
  );
  const heirs = [focused, ...again, place.closest("[tabindex]"), document.querySelector(".canvas")];
  heirs
    .find((heir): heir is HTMLElement => heir instanceof HTMLElement && heir.checkVisibility())
    ?.focus({ preventScroll: true });
}

function nameOf(control: Element): string {
  return `${control.tagName} ${control.ariaLabel ?? control.textContent}`;
}
