import type { Caller } from "../support/caller";
import { StatelessCaller } from "../support/stateless-caller";
import type { Stream } from "../support/stream";

export const UPDATED = "notifications/resources/updated";

/** Opens a stream of every list's changes and these resources' updates, in the way of the caller's revision. */
export async function subscribe(caller: Caller, uris: string[] = []): Promise<Stream> {
  if (caller instanceof StatelessCaller) {
    const lists = { toolsListChanged: true, resourcesListChanged: true, promptsListChanged: true };
    const notifications = { ...lists, resourceSubscriptions: uris };
    const stream = await caller.stream("subscriptions/listen", { notifications });
    await stream.heard("notifications/subscriptions/acknowledged");
    return stream;
  }
  for (const uri of uris) await caller.request("resources/subscribe", { uri });
  return caller.listen();
}

export function updatedUris(stream: Stream): (string | undefined)[] {
  return stream.soFar.messages.filter(({ method }) => method === UPDATED).map(({ params }) => params?.uri);
}
