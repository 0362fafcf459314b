import type { CommandLine, ServerView, Source } from "../../api/generated";

/** A variable or a header. The window never sees a stored value, and an empty field keeps it. */
export type Secret = { key: string; name: string; value: string; isStored: boolean };

export type Draft = {
  /** A command, or the URL of a remote server. */
  line: string;
  variables: Secret[];
  folder: string | null;
  /** Where a command listens, if it does not speak on stdio. */
  localUrl: string | null;
  headers: Secret[];
};

export function blankSecret(): Secret {
  return { key: crypto.randomUUID(), name: "", value: "", isStored: false };
}

/** Replaces the values of those named, and adds the rest. */
export function withValues(secrets: Secret[], values: Record<string, string>): Secret[] {
  const given = new Map(Object.entries(values));
  const added = [...given].filter(([name]) => secrets.every((secret) => secret.name !== name));
  return [
    ...secrets.map((secret) => ({ ...secret, value: given.get(secret.name) ?? secret.value })),
    ...added.map(([name, value]) => ({ ...blankSecret(), name, value })),
  ];
}

export function savedDraft(server?: ServerView): Draft {
  const stored = (name: string): Secret => ({ key: name, name, value: "", isStored: true });
  return {
    line: server?.command_line ?? server?.endpoint_url ?? "",
    variables: server?.env_names.map(stored) ?? [],
    folder: server?.cwd ?? null,
    localUrl: server?.command_line ? server.endpoint_url : null,
    headers: server?.header_names.map(stored) ?? [],
  };
}

export function sourceOf(draft: Draft, parsed: CommandLine, shownUrl: string | null): Source {
  // The URL that was shown lacks its query, so sending it back would lose that.
  const endpointAt = (url: string) => ({ url: url === shownUrl ? null : url, headers: valuesOf(draft.headers) });
  if (parsed.url !== null) return { type: "remote", endpoint: endpointAt(draft.line.trim()) };
  return {
    type: "command",
    command: parsed.command,
    args: parsed.args,
    env: { ...valuesOf(draft.variables), ...parsed.env },
    cwd: draft.folder?.trim() || null,
    search_path: null,
    endpoint: draft.localUrl === null ? null : endpointAt(draft.localUrl.trim()),
  };
}

function valuesOf(secrets: Secret[]): Record<string, string | null> {
  return Object.fromEntries(
    secrets
      .filter(({ name, value }) => name || value)
      .map(({ name, value, isStored }) => [name.trim(), isStored && value === "" ? null : value]),
  );
}
