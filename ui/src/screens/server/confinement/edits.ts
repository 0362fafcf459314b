// The engine takes changes to a server's grants, so a form that was left open undoes nothing that was done elsewhere.

import type { ConfinementEdit, GrantsView } from "../../../api/generated";

export type GrantKind = "read" | "write" | "hosts";

export const GRANT_KINDS: GrantKind[] = ["read", "write", "hosts"];

const ALLOWS = { read: "allow_read", write: "allow_write", hosts: "allow_hosts" } as const;

function union(first: string[] = [], second: string[] = []): string[] {
  return [...new Set([...first, ...second])];
}

function difference(all: string[], unwanted: string[] = []): string[] {
  return all.filter((entry) => !unwanted.includes(entry));
}

export function allowing(kind: GrantKind, entry: string): ConfinementEdit {
  return { [ALLOWS[kind]]: [entry] };
}

export function allowedBy(edit: ConfinementEdit, kind: GrantKind): string[] {
  return edit[ALLOWS[kind]] ?? [];
}

/** One edit that does what both do. */
export function merged(first: ConfinementEdit, second: ConfinementEdit): ConfinementEdit {
  const edit = { ...first, ...second, revoke: union(first.revoke, second.revoke) };
  for (const kind of GRANT_KINDS) edit[ALLOWS[kind]] = union(allowedBy(first, kind), allowedBy(second, kind));
  return edit;
}

/** What `grants` become. The edit's entries must be spelled as the engine stores them. */
export function applied(grants: GrantsView, edit: ConfinementEdit): GrantsView {
  const after = { ...grants, network: edit.network ?? grants.network };
  for (const kind of GRANT_KINDS) after[kind] = union(difference(grants[kind], edit.revoke), allowedBy(edit, kind));
  return after;
}

/** The edit that turns `before` into `after`. It is empty if they are the same. */
export function editBetween(before: GrantsView, after: GrantsView): ConfinementEdit {
  const edit: ConfinementEdit = {};
  const revoke = GRANT_KINDS.flatMap((kind) => difference(before[kind], after[kind]));
  if (revoke.length > 0) edit.revoke = revoke;
  for (const kind of GRANT_KINDS) {
    // Revoking a path takes it from both lists, so the one that keeps it must allow it again.
    const added = difference(after[kind], difference(before[kind], revoke));
    if (added.length > 0) edit[ALLOWS[kind]] = added;
  }
  if (after.network !== before.network) edit.network = after.network;
  return edit;
}
