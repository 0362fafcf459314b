import { useState } from "react";
import type { ImportCandidate, ImportPick } from "../../api/generated";
import { tickedAtFirst } from "./candidates";

export type Choice = ImportPick & { ticked: boolean };

/** What the owner has ticked, named and filled in. */
export function useChoices(ticked: string[] | undefined) {
  const [edits, setEdits] = useState<Record<string, Partial<Choice>>>({});
  return {
    of: (candidate: ImportCandidate): Choice => ({
      id: candidate.id,
      name: candidate.name,
      values: {},
      env: {},
      ticked: ticked?.includes(candidate.id) ?? tickedAtFirst(candidate),
      ...edits[candidate.id],
    }),
    edit: (id: string, change: Partial<Choice>) =>
      setEdits((before) => ({ ...before, [id]: { ...before[id], ...change } })),
  };
}

/** An empty field is left out, so that it takes its default or is asked for. */
export function pickOf({ id, name, values, env }: Choice): ImportPick {
  return { id, name, env, values: Object.fromEntries(Object.entries(values).filter(([, value]) => value !== "")) };
}
