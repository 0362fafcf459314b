import type { ServerFigures } from "../api/generated";

export type ServerRef = Omit<ServerFigures, "figures">;

/** Enough of an id to tell removed servers of one name apart. */
const ID_CHARS_SHOWN = 4;

/** `docs`, or `docs (removed 3fa9)`, as the command line and the statement write it. */
export function serverLabel({ server, server_id, server_removed }: ServerRef): string {
  return server_removed ? `${server} (removed ${server_id.slice(0, ID_CHARS_SHOWN)})` : server;
}
