import type { CommandLine, Endpoint, ServerView, Source, SourceEdit, VariableView } from "../../api/generated";

/** A variable or a header, as a row of a form. */
export type Value = {
  key: string;
  name: string;
  /** Empty for a stored secret, which the window never sees. Left so, it is kept. */
  value: string;
  /** What the engine has under this name. */
  stored?: VariableView;
  /** Whether it is secret, once the owner has said. */
  secret?: boolean;
};

export type Draft = {
  /** A command, or the URL of a remote server. */
  line: string;
  variables: Value[];
  folder: string | null;
  /** Where a command listens, if it does not speak on stdio. */
  localUrl: string | null;
  headers: Value[];
};

/** What a form shows of a saved server, or of one that could be imported. */
export type Shown = Pick<ServerView, "command_line" | "endpoint_url" | "variables" | "cwd" | "header_names">;

export function blankValue(): Value {
  return { key: crypto.randomUUID(), name: "", value: "" };
}

/** Replaces the values of those named, and adds the rest. */
export function withValues(rows: Value[], values: Record<string, string>): Value[] {
  const given = new Map(Object.entries(values));
  const added = [...given].filter(([name]) => rows.every((row) => row.name !== name));
  return [
    ...rows.map((row) => ({ ...row, value: given.get(row.name) ?? row.value })),
    ...added.map(([name, value]) => ({ ...blankValue(), name, value })),
  ];
}

export function isTypedOver({ value, stored }: Value): boolean {
  return stored === undefined || value !== (stored.value ?? "");
}

export function savedDraft(server?: Shown): Draft {
  const rowOf = (stored: VariableView) => ({ key: stored.name, name: stored.name, value: stored.value ?? "", stored });
  return {
    line: server?.command_line ?? server?.endpoint_url ?? "",
    variables: server?.variables.map(rowOf) ?? [],
    folder: server?.cwd ?? null,
    localUrl: server?.command_line ? server.endpoint_url : null,
    headers: server?.header_names.map((name) => rowOf({ name, secret: true, value: null })) ?? [],
  };
}

/** The source of a new server. */
export function sourceOf(draft: Draft, parsed: CommandLine): Source {
  const endpointAt = (url: string): Endpoint => ({ url: url.trim(), headers: typedValues(draft.headers) });
  if (parsed.url !== null) return { type: "remote", endpoint: endpointAt(parsed.url) };
  return {
    type: "command",
    command: parsed.command,
    args: parsed.args,
    env: { ...typedValues(draft.variables), ...parsed.env },
    secret: choices(draft.variables),
    cwd: draft.folder?.trim() || null,
    search_path: null,
    endpoint: draft.localUrl === null ? null : endpointAt(draft.localUrl),
  };
}

/** Only what the owner changed since `before`, so that it undoes no change that was made elsewhere meanwhile. */
export function editOf(before: Draft, draft: Draft, parsed: CommandLine, wasRemote: boolean): SourceEdit {
  const isNewLine = draft.line.trim() !== before.line;
  if (parsed.url !== null) {
    const address = isNewLine ? { command: [], url: parsed.url } : {};
    return { ...address, env: {}, secret: {}, headers: changes(before.headers, draft.headers) };
  }
  const edit = editBesideLine(before, draft);
  return {
    ...edit,
    command: isNewLine ? [parsed.command, ...parsed.args] : undefined,
    env: { ...edit.env, ...parsed.env },
    url: wasRemote ? (draft.localUrl ?? "") : edit.url,
  };
}

/** The changes to a command's variables, folder and local port. */
export function editBesideLine(before: Draft, draft: Draft): SourceEdit {
  return {
    env: changes(before.variables, draft.variables),
    secret: choices(draft.variables),
    cwd: draft.folder === before.folder ? undefined : (draft.folder ?? ""),
    url: draft.localUrl === before.localUrl ? undefined : (draft.localUrl ?? ""),
    headers: draft.localUrl === null ? {} : changes(before.headers, draft.headers),
  };
}

/** Null for each row that was removed. */
export function changes(before: Value[], rows: Value[]): Record<string, string | null> {
  const removed = before.filter(({ key }) => rows.every((row) => row.key !== key));
  return { ...Object.fromEntries(removed.map(({ name }) => [name, null])), ...typedValues(rows) };
}

function typedValues(rows: Value[]): Record<string, string> {
  const typed = rows.filter((row) => (row.name || row.value) && isTypedOver(row));
  return Object.fromEntries(typed.map(({ name, value }) => [name.trim(), value]));
}

function choices(rows: Value[]): Record<string, boolean> {
  return Object.fromEntries(
    rows.flatMap(({ name, secret }) => (name && secret !== undefined ? [[name.trim(), secret]] : [])),
  );
}
