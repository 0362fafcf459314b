import { keepPreviousData } from "@tanstack/react-query";
import { useState } from "react";
import type { ServerView, Source } from "../../api/generated";
import { useRead } from "../../api/hooks";

export type Variable = {
  key: string;
  name: string;
  /** Null keeps the stored value, which the window never sees. */
  value: string | null;
};

type Draft = { line: string; variables: Variable[]; folder: string | null };

export type Launch = ReturnType<typeof useLaunch>;

function savedDraft(server?: ServerView): Draft {
  return {
    line: server?.command_line ?? "",
    variables: server?.env_names.map((name) => ({ key: name, name, value: null })) ?? [],
    folder: server?.cwd ?? null,
  };
}

/** How a server is started, as the owner types it: a command line, variables and a folder. */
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
  const variables = draft.variables.filter(({ name, value }) => name || value);

  const source: Source | undefined =
    parsed && !reading.isPlaceholderData
      ? {
          type: "command",
          command: parsed.command,
          args: parsed.args,
          env: { ...Object.fromEntries(variables.map(({ name, value }) => [name.trim(), value])), ...parsed.env },
          cwd: draft.folder?.trim() || null,
          search_path: null,
          endpoint: null,
        }
      : undefined;

  return {
    ...draft,
    parsed,
    /** Undefined until the line, as it now stands, has been read. */
    source,
    lineError: reading.error,
    isEdited: edited !== undefined,
    edit: (change: Partial<Draft>) => setEdited({ ...draft, ...change }),
    reset: () => setEdited(undefined),
  };
}
