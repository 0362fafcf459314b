import { keepPreviousData } from "@tanstack/react-query";
import { useMemo } from "react";
import type { Item, PlanChange, PlanDraft, PlanView, ServerView } from "../../../api/generated";
import { useCommand, useRead } from "../../../api/hooks";
import { isUnfinished, problemOf, toSend, toShow } from "./draft";
import { type Edits, editsKey, forgetSaved, keepEdits, useEdits } from "./edits";
import { useSettled } from "./useSettled";

export type Plan = ReturnType<typeof usePlan>;

function partsOf(edits: Edits = {}): Partial<PlanDraft> {
  const { rulesBefore: _before, ...parts } = edits;
  return parts;
}

/** One item's plan with the owner's edits over it, tried as they type. */
export function usePlan(server: ServerView, item: Item, view: PlanView) {
  const key = editsKey(server.id, item);
  const edits = useEdits(key);
  const saved = useMemo(() => toShow(view.draft), [view.draft]);
  const draft = useMemo((): PlanDraft => ({ ...saved, ...partsOf(edits) }), [saved, edits]);
  const rulesBefore = edits?.rulesBefore ?? saved.rules;
  const settled = useSettled(draft);
  const isEdited = edits !== undefined;
  const unfinished = isEdited && isUnfinished(draft);
  const tried = isEdited ? toSend(settled) : saved;
  const canTry = !isEdited || !isUnfinished(settled);

  const saving = useCommand("plan_set");
  const trying = useRead(
    "plan_try",
    { server: server.name, item, draft: tried, time_zone: null },
    // It stays on screen, so it follows the calls as they come in.
    { enabled: canTry, placeholderData: keepPreviousData, gcTime: 0, meta: { topics: ["setup", "money"] } },
  );
  // An older draft's refusal could point at a rule that has since moved.
  const isCurrent = !isEdited || settled === draft;
  const error = saving.error ?? (isCurrent && !unfinished ? trying.error : null);

  function edit(change: Partial<PlanDraft>) {
    saving.reset();
    const parts = Object.entries({ ...partsOf(edits), ...change });
    const differing: Edits = Object.fromEntries(
      parts.filter(([part, typed]) => JSON.stringify(typed) !== JSON.stringify(saved[part as keyof PlanDraft])),
    );
    keepEdits(key, differing.rules ? { ...differing, rulesBefore } : differing);
  }

  function save() {
    const change: PlanChange = {
      ...partsOf(edits),
      rules: edits?.rules && { type: "replace", before: rulesBefore, after: toSend(draft).rules },
    };
    // Unlike the callbacks of `mutate`, this also runs if the pane has closed meanwhile.
    saving.mutateAsync({ server: server.name, items: [item], change }).then(
      () => forgetSaved(key, edits),
      () => {},
    );
  }

  return {
    arguments: view.arguments,
    draft,
    isEdited,
    unfinished,
    /** What to quote with. Null means the plan in force. */
    tried: isEdited ? tried : null,
    /** Undefined while the draft is unfinished or refused. */
    effect: unfinished || !canTry ? undefined : trying.data,
    problem: error ? problemOf(error) : undefined,
    isSaving: saving.isPending,
    edit,
    save,
    discard: () => edit(saved),
  };
}
