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

/** The server's messages are clauses. A name at the start of one keeps its case. */
export function sentence(clause: string): string {
  const begun = clause.replace(/^[a-z](?=[a-z]*[ ,])/, (letter) => letter.toUpperCase());
  return /[.!?…]$/.test(begun) ? begun : `${begun}.`;
}
