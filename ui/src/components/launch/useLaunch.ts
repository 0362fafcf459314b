import { keepPreviousData } from "@tanstack/react-query";
import { useState } from "react";
import type { ServerView } from "../../api/generated";
import { useRead } from "../../api/hooks";
import { type Draft, savedDraft, sourceOf } from "./draft";

export type Launch = ReturnType<typeof useLaunch>;

export function isRemote(server: ServerView): boolean {
  return server.command === null && server.sample === null;
}

/** How a server is started or reached, as the owner types it. */
export function useLaunch(server?: ServerView) {
  const [edited, setEdited] = useState<Draft>();
  const draft = edited ?? savedDraft(server);
  const typed = draft.line.trim() !== "";
  const reading = useRead(
    "command_line_read",
    { line: draft.line },
    { enabled: typed, placeholderData: keepPreviousData, gcTime: 0 },
  );
  const parsed = typed ? reading.data : undefined;

  return {
    ...draft,
    parsed,
    isRemote: parsed ? parsed.url !== null : server !== undefined && isRemote(server),
    /** Undefined until the line, as it now stands, has been read. */
    source: parsed && !reading.isPlaceholderData ? sourceOf(draft, parsed, server?.endpoint_url ?? null) : undefined,
    lineError: reading.error,
    isEdited: edited !== undefined,
    edit: (change: Partial<Draft>) => setEdited((latest) => ({ ...(latest ?? draft), ...change })),
    reset: () => setEdited(undefined),
  };
}
