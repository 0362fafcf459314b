import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { ApiError, Commands } from "../../ui/src/api/generated";
import type { Tollbar } from "./tollbar";

type Answer<C extends keyof Commands> = { Ok?: Commands[C]["output"]; Err?: ApiError };

/** Gives a running Tollbar one command over the owner's socket, as an attached window does. */
export async function control<C extends keyof Commands>(
  tollbar: Tollbar,
  command: C,
  input: Commands[C]["input"] & { action_token?: string },
): Promise<Answer<C>> {
  const socket = connect(readFileSync(join(tollbar.dataDir, "run/address"), "utf8"));
  socket.write(`${JSON.stringify({ call: { command, input } })}\n`);
  const [line] = await once(createInterface(socket), "line");
  socket.end();
  return JSON.parse(line);
}
