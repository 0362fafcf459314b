import { keepPreviousData } from "@tanstack/react-query";
import { useState } from "react";
import type { CommandLine, ServerView, Source } from "../../api/generated";
import { useRead } from "../../api/hooks";
import { type Draft, editOf, savedDraft, sourceOf } from "./draft";

export type Launch = ReturnType<typeof useLaunch>;

export function isRemote(server: ServerView): boolean {
  return server.command === null && server.sample === null;
}

/** How a server is started or reached, as the owner types it. A new server can start from an `earlier` draft. */
export function useLaunch(server?: ServerView, earlier?: Draft) {
  const [edited, setEdited] = useState<{ before: Draft; draft: Draft }>();
  const saved = earlier ?? savedDraft(server);
  const { before, draft } = edited ?? { before: saved, draft: saved };
  const typed = draft.line.trim() !== "";
  const reading = useRead(
    "command_line_read",
    { line: draft.line },
    { enabled: typed, placeholderData: keepPreviousData, gcTime: 0 },
  );
  const parsed = typed ? reading.data : undefined;

  function sourceFor(parsed: CommandLine): Source {
    return server ? { type: "edit", ...editOf(before, draft, parsed, isRemote(server)) } : sourceOf(draft, parsed);
  }

  return {
    ...draft,
    draft,
    server: server?.name,
    parsed,
    isRemote: parsed ? parsed.url !== null : server !== undefined && isRemote(server),
    /** Undefined until the line, as it now stands, has been read. */
    source: parsed && !reading.isPlaceholderData ? sourceFor(parsed) : undefined,
    lineError: reading.error,
    isEdited: edited !== undefined,
    edit: (change: Partial<Draft>) =>
      setEdited((latest) => ({ before: latest?.before ?? before, draft: { ...(latest?.draft ?? draft), ...change } })),
    reset: () => setEdited(undefined),
  };
}
