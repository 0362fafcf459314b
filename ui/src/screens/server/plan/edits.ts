// Edits to plans that are not saved yet. They outlive the pane and the window, so that only Discard loses them.

import { create } from "zustand";
import { persist } from "zustand/middleware";
import type { Item, PlanDraft, ServerView } from "../../../api/generated";
import { keyOf } from "../../../components/kinds";

/** Only the parts that were touched, so that a change made elsewhere to another part is not overwritten. */
export type Edits = Partial<PlanDraft> & {
  /** The saved rules that `rules` began as. Rules are saved as one list, which must not replace a newer one. */
  rulesBefore?: PlanDraft["rules"];
};

const useStore = create<Record<string, Edits>>()(persist(() => ({}), { name: "plan-edits" }));

export function editsKey(serverId: ServerView["id"], item: Item): string {
  return `${serverId} ${keyOf(item)}`;
}

export function useEdits(key: string): Edits | undefined {
  return useStore((all) => all[key]);
}

export function keepEdits(key: string, edits: Edits): void {
  const { [key]: _before, ...others } = useStore.getState();
  useStore.setState(Object.keys(edits).length > 0 ? { ...others, [key]: edits } : others, true);
}

/** Whatever was typed while the save ran stays. */
export function forgetSaved(key: string, saved: Edits | undefined): void {
  if (useStore.getState()[key] === saved) keepEdits(key, {});
}
