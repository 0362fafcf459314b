import { useState } from "react";
import type { ImportCandidate, ImportPick } from "../../api/generated";
import { changes, type Draft, editBesideLine, savedDraft, withValues } from "../../components/launch/draft";
import type { FilledIn } from "../../state/dialog";
import { tickedAtFirst } from "./candidates";

/** What the owner has ticked, named, filled in and typed over for one candidate. */
export type Choice = Draft & Pick<FilledIn, "isolation"> & Pick<ImportPick, "name" | "values"> & { ticked: boolean };

function draftOf({ command_line, url, stated_env, stated_headers, cwd }: ImportCandidate): Draft {
  return savedDraft({ command_line, endpoint_url: url, variables: stated_env, header_names: stated_headers, cwd });
}

/** Puts each value where it belongs: into the field that asks for it, or else among a command's variables. */
export function withVariables(candidate: ImportCandidate, choice: Choice, given: Record<string, string>): Choice {
  const isAsked = (name: string) => candidate.variables.some((variable) => variable.name === name);
  const asked = Object.entries(given).filter(([name]) => isAsked(name));
  const others = Object.entries(given).filter(([name]) => !isAsked(name) && candidate.command !== null);
  return {
    ...choice,
    values: { ...choice.values, ...Object.fromEntries(asked) },
    variables: withValues(choice.variables, Object.fromEntries(others)),
  };
}

function withFilledIn(candidate: ImportCandidate, choice: Choice, filledIn: FilledIn): Choice {
  const { name = choice.name, isolation, variables, folder, localUrl, headers } = filledIn;
  const named = variables.filter((row) => row.name.trim() !== "");
  const merged = withVariables(candidate, choice, Object.fromEntries(named.map((row) => [row.name, row.value])));
  const chosen = (name: string) => named.find((row) => row.name === name)?.secret;
  return {
    ...merged,
    name,
    isolation,
    variables: merged.variables.map((row) => ({ ...row, key: row.name, secret: chosen(row.name) })),
    folder: folder || choice.folder,
    localUrl,
    headers: [...choice.headers, ...headers],
  };
}

/** `filledIn` is for a lone candidate. */
export function useChoices(ticked: string[] | undefined, filledIn: FilledIn | undefined) {
  const [edits, setEdits] = useState<Record<string, Partial<Choice>>>({});

  function atFirst(candidate: ImportCandidate): Choice {
    const isTicked = ticked?.includes(candidate.id) ?? tickedAtFirst(candidate);
    const choice = { ...draftOf(candidate), name: candidate.name, values: {}, ticked: isTicked };
    return filledIn ? withFilledIn(candidate, choice, filledIn) : choice;
  }

  return {
    of: (candidate: ImportCandidate): Choice => ({ ...atFirst(candidate), ...edits[candidate.id] }),
    edit: (id: string, change: Partial<Choice>) =>
      setEdits((before) => ({ ...before, [id]: { ...before[id], ...change } })),
  };
}

/** An empty field is left out, so that it takes its default or is asked for. */
export function pickOf(candidate: ImportCandidate, choice: Choice): ImportPick {
  const before = draftOf(candidate);
  const remoteEdit = { env: {}, secret: {}, headers: changes(before.headers, choice.headers) };
  return {
    id: candidate.id,
    name: choice.name,
    values: Object.fromEntries(Object.entries(choice.values).filter(([, value]) => value !== "")),
    line: choice.line === before.line ? null : choice.line,
    edit: candidate.command === null ? remoteEdit : editBesideLine(before, choice),
    options: { isolation: choice.isolation },
  };
}
