import type { ApiError, ImportOrigin } from "./generated";

// The bytes travel as a JSON array, which would stall the window for a larger file.
const MAX_MIB = 4;

/** A chosen file as the engine takes it. It is sent undecoded, so that the engine can tell its encoding. */
export async function uploadOf(file: File): Promise<ImportOrigin> {
  if (file.size > MAX_MIB << 20) {
    throw refusal(`${file.name} is larger than ${MAX_MIB} MiB.`, "If it is a config file, drop it on this window.");
  }
  const bytes = await file.arrayBuffer().catch(() => {
    throw refusal(`${file.name} cannot be read.`, "Check that it is still there, and choose it again.");
  });
  return { type: "upload", name: file.name, bytes: [...new Uint8Array(bytes)] };
}

function refusal(message: string, next_step: string): ApiError {
  return { code: "invalid_input", message, next_step };
}
