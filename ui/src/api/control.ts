import { invoke } from "@tauri-apps/api/core";
import type { ApiError, Commands } from "./generated";

export type Command = keyof Commands;
export type Input<C extends Command> = Commands[C]["input"];
export type Output<C extends Command> = Commands[C]["output"];

/**
 * Gives the engine one command. Always rejects with an `ApiError`.
 * A repeat with the same `action_token` gets the first one's answer, and does nothing.
 */
export async function control<C extends Command>(
  command: C,
  input: Input<C>,
  action_token?: string,
): Promise<Output<C>> {
  try {
    return await invoke<Output<C>>("control", { command, input: { ...input, action_token } });
  } catch (cause) {
    throw asApiError(cause);
  }
}

// Tauri's own failures arrive as plain text.
function asApiError(cause: unknown): ApiError {
  if (typeof cause === "object" && cause !== null && "next_step" in cause) return cause as ApiError;
  return { code: "internal", message: String(cause), next_step: "Quit Tollbar and start it again." };
}
