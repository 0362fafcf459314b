import type { ItemKind } from "../../../api/generated";

/** The words for each kind of item. Every kind gets a tab with the same table. */
export const KINDS: Record<ItemKind, { tab: string; column: string; plural: string }> = {
  tool: { tab: "Tools", column: "Tool", plural: "tools" },
  resource: { tab: "Resources", column: "Resource", plural: "resources" },
  template: { tab: "Templates", column: "Template", plural: "templates" },
  prompt: { tab: "Prompts", column: "Prompt", plural: "prompts" },
};

export const ALL_KINDS = Object.keys(KINDS) as ItemKind[];
