import { expect } from "vitest";
import { CHARGED, paidResult, sales, sell } from "./buying";
import { npmProgram } from "./installed";

/** Sells the MCP project's reference server, as it comes from npm. */
export function sellEverything() {
  return sell(["--", npmProgram("mcp-server-everything")]);
}

export const ECHO = { name: "echo", arguments: { message: "hi" } };
export const PROMPT = { name: "args-prompt", arguments: { city: "Oslo" } };
export const RESOURCE = { uri: "demo://resource/dynamic/text/1" };

/** Matches what each of those requests gives once it is paid for. */
export const PAID = {
  tool: paidResult("Echo: hi"),
  prompt: { messages: [{ content: { text: expect.stringContaining("Oslo") } }], ...CHARGED },
  resource: { contents: [{ ...RESOURCE, text: expect.stringContaining("Resource 1") }], ...CHARGED },
};

export const ONE_SALE = sales(1);
