import type { ItemKind, ServerView } from "../../../api/generated";

/** A tab of things to price. It takes its words from its first kind. */
export type Shelf = { title: string; kinds: [ItemKind, ...ItemKind[]] };

const TOOLS: Shelf = { title: "Tools", kinds: ["tool"] };

const SHELVES: Shelf[] = [
  TOOLS,
  { title: "Resources", kinds: ["resource", "template"] },
  { title: "Prompts", kinds: ["prompt"] },
];

export const ALL_KINDS = SHELVES.flatMap(({ kinds }) => kinds);

export function countOf(server: ServerView, kind: ItemKind): number {
  return server[`${kind}s`];
}

/** Those with something on them. A server that offers nothing keeps Tools, which says so. */
export function shelvesOf(server: ServerView): Shelf[] {
  const stocked = SHELVES.filter(({ kinds }) => kinds.some((kind) => countOf(server, kind) > 0));
  return stocked.length > 0 ? stocked : [TOOLS];
}
