import type { ItemKind } from "../../../api/generated";

/** The words for each kind of item. Every kind gets a tab with the same table. */
export const KINDS: Record<ItemKind, { tab: string; column: string; plural: string }> = {
  tool: { tab: "Tools", column: "Tool", plural: "tools" },
};

export const ALL_KINDS = Object.keys(KINDS) as ItemKind[];
