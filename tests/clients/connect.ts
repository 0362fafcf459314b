import * as sdk2 from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { ClientCapabilities } from "@modelcontextprotocol/sdk/types.js";
import { expect, onTestFinished } from "vitest";
import { STATELESS } from "../support/stateless-caller";

export { STATELESS };

export const HANDSHAKE = "2025-11-25";
export type Revision = typeof HANDSHAKE | typeof STATELESS;

export interface ClientOptions {
  key?: string;
  capabilities?: Pick<ClientCapabilities, "roots"> & { elicitation?: { url?: Record<string, never> } };
}

const INFO = { name: "tollbar-tests", version: "1" };

function bearing(key?: string) {
  return { requestInit: { headers: key ? { authorization: `Bearer ${key}` } : undefined } };
}

/** A client on the TypeScript SDK 1. A URL means Streamable HTTP. */
export async function connectSdk1(to: string | Transport, { key, capabilities }: ClientOptions = {}): Promise<Client> {
  const client = new Client(INFO, { capabilities });
  onTestFinished(() => client.close());
  await client.connect(typeof to === "string" ? new StreamableHTTPClientTransport(new URL(to), bearing(key)) : to);
  // As a host does, which makes the SDK check results against their output schemas.
  await client.listTools();
  return client;
}

/** A client on the TypeScript SDK 2. It is left to find the stateless revision by itself. */
export async function connectSdk2(
  url: string,
  revision: Revision,
  { key, capabilities }: ClientOptions = {},
): Promise<sdk2.Client> {
  const mode = revision === STATELESS ? "auto" : "legacy";
  const client = new sdk2.Client(INFO, { capabilities, versionNegotiation: { mode } });
  onTestFinished(() => client.close());
  await client.connect(new sdk2.StreamableHTTPClientTransport(new URL(url), bearing(key)));
  expect(client.getNegotiatedProtocolVersion()).toBe(revision);
  await client.listTools();
  return client;
}
