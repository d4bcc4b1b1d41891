import type { Crumb } from "./protocol";

/** The way to the graph on show. Several signatures may run one function, and only `walked` knows which did. */
export function trail(shortest: Crumb[], walked: Crumb[] | undefined): Crumb[] {
  return walked && walked.at(-1)?.id === shortest.at(-1)?.id ? walked : shortest;
}

/** After a step from the end of `before` into a graph, whose shortest way is given. */
export function stepInto(before: Crumb[], shortest: Crumb[]): Crumb[] {
  const again = before.findIndex(({ id }) => id === shortest.at(-1)?.id);
  if (again >= 0) return before.slice(0, again + 1);
  const from = shortest.findIndex(({ id }) => id === before.at(-1)?.id);
  return [...before, ...shortest.slice(from < 0 ? -1 : from + 1)];
}
