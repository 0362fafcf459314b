// Why stopped servers did not start when the owner asked. The engine leaves such a server stopped, with no
// problem on record, so the window keeps the reason until the server is changed or started again.

import { create } from "zustand";
import { rereadAfter } from "../api/cache";
import { control } from "../api/control";
import type { ApiError, ServerView } from "../api/generated";

/** `since_ms` is the server's, just after the failure. A new command or another start changes it. */
type Failure = { error: ApiError; since_ms: number };

const useFailures = create<Record<string, Failure | undefined>>(() => ({}));

export async function startServer({ id, name }: ServerView): Promise<void> {
  useFailures.setState({ [id]: undefined });
  try {
    await control("server_start", { server: name });
  } catch (error) {
    const servers = await control("server_list", {}).catch(() => []);
    const server = servers.find((server) => server.id === id);
    if (server) useFailures.setState({ [id]: { error: error as ApiError, since_ms: server.since_ms } });
  }
  await rereadAfter("server_start");
}

export function useStartFailure({ id, state, since_ms }: ServerView): ApiError | null {
  const failure = useFailures((failures) => failures[id]);
  return state === "stopped" && failure?.since_ms === since_ms ? failure.error : null;
}
