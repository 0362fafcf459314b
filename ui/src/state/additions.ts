// Servers that are being added. The engine saves one only once it has started, which can take minutes,
// so the window keeps track of it meanwhile, whichever screen is open.

import { create } from "zustand";
import { actionSender } from "../api/actions";
import { rereadAfter } from "../api/cache";
import { control } from "../api/control";
import type { ApiError, ServerAdd, ServerView } from "../api/generated";
import type { Draft } from "../components/launch/draft";

export type NewServer = {
  input: ServerAdd;
  /** What the owner typed, so that the form can be opened with it again. A sample has none. */
  draft?: Draft;
};

export type Addition = NewServer & {
  /** Null while the server is starting. */
  error: ApiError | null;
};

export const useAdditions = create<Addition[]>(() => []);

const send = actionSender();

export function forgetAddition(name: string): void {
  useAdditions.setState((additions) => additions.filter(({ input }) => input.name !== name), true);
}

function remember(addition: Addition): void {
  forgetAddition(addition.input.name);
  useAdditions.setState((additions) => [...additions, addition], true);
}

/** A failure stays in the list until it is forgotten. */
export async function addServer({ input, draft }: NewServer): Promise<ServerView> {
  remember({ input, draft, error: null });
  try {
    const server = await send(JSON.stringify(input), (token) => control("server_add", input, token));
    await rereadAfter("server_add");
    forgetAddition(input.name);
    return server;
  } catch (error) {
    remember({ input, draft, error: error as ApiError });
    throw error;
  }
}
