import type { Tollbar } from "./tollbar";

/** The grant that a fixture server needs, since it keeps its journals in the scratch folder of its own name. */
export function fixtureGrant(tollbar: Tollbar, server: string): string[] {
  return ["--allow-write", tollbar.folder(server)];
}

/** Publishes a server that remembers nothing, fully confined. */
export function publishServer(tollbar: Tollbar, server: string): Promise<string> {
  return tollbar.run("publish", "server", server, "--remembers", "no", ...fixtureGrant(tollbar, server));
}
