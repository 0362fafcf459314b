import { keepPreviousData, useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { control } from "../../../api/control";
import type { ConfinementEdit, ConfinementLevel, GrantsView, ServerView } from "../../../api/generated";
import { useRead } from "../../../api/hooks";
import { allowing, applied, editBetween, type GrantKind, merged } from "./edits";

export type ReachDraft = ReturnType<typeof useReachDraft>;

export type ReachForm = ReturnType<typeof useReachForm>;

/** A grant that is being typed. */
type Typing = { kind: GrantKind; text: string };

/** The owner's unsaved changes to what a server can reach. They start from its grants, or from the proposed ones. */
export function useReachDraft(server: ServerView) {
  const [changes, setChanges] = useState<ConfinementEdit>({});
  const [typing, setTyping] = useState<Typing>();
  const [confine, setConfine] = useState<boolean>();
  const [accepted, accept] = useState<ConfinementLevel>();
  const unedited = useRead("server_reach", { server: server.name, edit: {} });
  const check = useMutation({
    mutationFn: (edit: ConfinementEdit) => control("server_reach", { server: server.name, edit }),
  });

  const saved = unedited.data ? unedited.data.grants : server.grants;
  const grants = saved && applied(saved, changes);
  const edit = saved && grants ? editBetween(saved, grants) : {};
  const typed = typing?.text.trim();
  const editWithTyped = typing && typed ? merged(edit, allowing(typing.kind, typed)) : edit;

  function setGrants(wanted: GrantsView | null) {
    if (saved && wanted) setChanges(editBetween(saved, wanted));
  }

  function type(next: Typing | undefined) {
    check.reset();
    setTyping(next);
  }

  /** Has the engine check what was typed and spell it in full, then lists it. */
  function addTyped(then: () => void) {
    check.mutate(editWithTyped, {
      onSuccess(reach) {
        setGrants(reach.grants);
        setTyping(undefined);
        then();
      },
    });
  }

  function reset() {
    setChanges({});
    type(undefined);
    setConfine(undefined);
    accept(undefined);
  }

  return {
    server,
    unedited,
    /** Null where grants mean nothing, as for a remote server. */
    grants,
    setGrants,
    allow: (more: ConfinementEdit) => setChanges(merged(edit, more)),
    edit,
    editWithTyped,
    typing,
    type,
    addTyped,
    check,
    /** Undefined until the owner chooses. */
    confine,
    setConfine,
    accepted,
    accept,
    reset,
  };
}

/** What saving the draft would do. Publishing confines a server unless told not to, and settings leave it as it is. */
export function useReachForm(draft: ReachDraft, purpose: "publish" | "settings") {
  const { server, unedited } = draft;
  const byDefault = purpose === "publish" || server.confined;
  const canConfine = draft.grants !== null;
  const isConfined = draft.confine ?? byDefault;
  const isOff = canConfine && !isConfined;
  const preview = useRead(
    "server_reach",
    { server: server.name, edit: isOff ? { confine: false } : draft.edit },
    { placeholderData: keepPreviousData },
  );
  const reach = preview.data ?? unedited.data;
  const isNewlyOpen = purpose === "publish" || (server.published && server.accepted_confinement !== reach?.level);
  const asksConsent = Boolean(reach?.needs_consent) && isNewlyOpen;
  const hasConsent = asksConsent && draft.accepted === reach?.level;

  const submitted: ConfinementEdit = isOff ? {} : { ...draft.editWithTyped };
  if (isConfined !== byDefault) submitted.confine = isConfined;
  if (hasConsent) submitted.accept = draft.accepted;

  return {
    ...draft,
    reach,
    preview,
    canConfine,
    isConfined,
    toggleConfined: (on: boolean) => draft.setConfine(on === byDefault ? undefined : on),
    asksConsent,
    hasConsent,
    /** False until the owner has been shown the reach, and has accepted what stays open. */
    isReady: reach !== undefined && asksConsent === hasConsent,
    /** What to send, with a grant that was typed and not yet added. */
    submitted,
  };
}
