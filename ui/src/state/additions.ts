// Servers that are being added. The engine saves one only once it has started, which can take minutes,
// so the window keeps track of it meanwhile, whichever screen is open.

import { create } from "zustand";
import { rereadTopic } from "../api/cache";
import { control } from "../api/control";
import type { ApiError, ServerAdd, ServerView } from "../api/generated";

export type Addition = {
  input: ServerAdd;
  /** Null while the server is starting. */
  error: ApiError | null;
};

export const useAdditions = create<Addition[]>(() => []);

export function forgetAddition(name: string): void {
  useAdditions.setState((additions) => additions.filter(({ input }) => input.name !== name), true);
}

function remember(addition: Addition): void {
  forgetAddition(addition.input.name);
  useAdditions.setState((additions) => [...additions, addition], true);
}

/** A failure stays in the list until it is forgotten. */
export async function addServer(input: ServerAdd): Promise<ServerView> {
  remember({ input, error: null });
  try {
    const server = await control("server_add", input);
    await rereadTopic("setup");
    forgetAddition(input.name);
    return server;
  } catch (error) {
    remember({ input, error: error as ApiError });
    throw error;
  }
}
