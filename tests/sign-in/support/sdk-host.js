// A host on the official TypeScript SDK, which keeps its credentials in a file. `SdkHost` in hosts.ts drives it.
// Usage: sdk-host.js URL FILE 1|2

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";

const [url, file, major] = process.argv.slice(2);
const lines = createInterface(process.stdin)[Symbol.asyncIterator]();
const say = (message) => console.log(JSON.stringify(message));

const sdk =
  major === "2"
    ? await import("@modelcontextprotocol/client")
    : {
        ...(await import("@modelcontextprotocol/sdk/client/index.js")),
        ...(await import("@modelcontextprotocol/sdk/client/streamableHttp.js")),
      };

const kept = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : {};
const keep = (name) => (value) => writeFileSync(file, JSON.stringify(Object.assign(kept, { [name]: value })));
const redirectUrl = "http://127.0.0.1/callback";
let isSigningIn = false;
const authProvider = {
  redirectUrl,
  clientMetadata: { client_name: "SDK", redirect_uris: [redirectUrl] },
  clientInformation: () => kept.client,
  saveClientInformation: keep("client"),
  tokens: () => kept.tokens,
  saveTokens: keep("tokens"),
  codeVerifier: () => kept.verifier,
  saveCodeVerifier: keep("verifier"),
  discoveryState: () => kept.discovery,
  saveDiscoveryState: keep("discovery"),
  invalidateCredentials: () => keep("tokens")(undefined),
  redirectToAuthorization(consentUrl) {
    isSigningIn = true;
    say({ consentUrl });
  },
};

// A refresh waits until every call has its answer, so that all of them refresh together. The 1.x SDK fails a call whose
// 401 arrives after another call's refresh has ended.
const unanswered = new Set();
async function fetchInStep(to, request) {
  if (String(to).endsWith("/token")) await Promise.allSettled(unanswered);
  const answer = fetch(to, request);
  if (String(to) === url && request?.method === "POST") unanswered.add(answer);
  return answer.finally(() => unanswered.delete(answer));
}

async function connect() {
  const client = new sdk.Client({ name: "host", version: "1" }, { versionNegotiation: { mode: "auto" } });
  const transport = new sdk.StreamableHTTPClientTransport(new URL(url), { authProvider, fetch: fetchInStep });
  try {
    await client.connect(transport);
    return client;
  } catch (error) {
    if (!isSigningIn) throw error;
    isSigningIn = false;
    const answer = new URL((await lines.next()).value).searchParams;
    await transport.finishAuth(major === "2" ? answer : answer.get("code"));
    return connect();
  }
}

const client = await connect();
say({ results: [] });
for await (const line of lines) {
  const calls = Array.from({ length: JSON.parse(line).calls }, () => client.callTool({ name: "echo", arguments: {} }));
  say({ results: await Promise.all(calls) });
}
await client.close();
