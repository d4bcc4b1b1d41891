/** A number with its unit; or a sign after which a shape, a product, a path or a name may go on in the next line. */
const PIECE =
  /((?:(?<![\w)])-)?\d{1,20}(?:[,.]\d{1,20}){0,6}(?:e[-+]?\d{1,3})?(?: (?:[KMGT]i?B?|B)\b)?|[×/·_]|[a-z](?=[A-Z])|(?<!\*)\*(?!\*))/;

export interface Piece {
  text: string;
  kind: "words" | "number" | "joint";
}

/** Cuts a text into what a line may end after, and what must stay in one line. */
export function pieces(text: string): Piece[] {
  return text
    .split(PIECE)
    .map((part, index): Piece => {
      const kind = index % 2 === 0 ? "words" : /\d/.test(part) ? "number" : "joint";
      return { text: part, kind };
    })
    .filter((piece) => piece.text);
}
