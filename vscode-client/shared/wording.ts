export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;
}

/** "3 results", or "The first 100 of 250 results". */
export function extent(shown: number, total: number, noun: string): string {
  return `${total > shown ? `The first ${shown} of ` : ""}${count(total, noun)}`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
