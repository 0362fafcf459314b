import { type Headers, type Sending, send } from "./http";
import { type Message, Reply, type Tool } from "./reply";
import { Stream } from "./stream";

export interface CallOptions extends Pick<Sending, "signal" | "agent"> {
  id?: string | number;
  meta?: object;
}

const USUAL_HEADERS = { "content-type": "application/json", accept: "application/json, text/event-stream" };

function requestBody(method: string, params: object, { id = 1 }: CallOptions): string {
  return JSON.stringify({ jsonrpc: "2.0", id, method, params });
}

/** Speaks raw JSON-RPC to one MCP endpoint. Every request has the id 1 unless it is given another. */
export class Caller {
  constructor(
    readonly url: string,
    readonly headers: Headers = {},
  ) {}

  with(headers: Headers): Caller {
    return new Caller(this.url, { ...this.headers, ...headers });
  }

  withKey(key: string | undefined): Caller {
    if (!key) throw new Error("There is no key to call with.");
    return this.with({ authorization: `Bearer ${key}` });
  }

  /** The same caller at another endpoint. */
  at(url: string): Caller {
    return new Caller(url, this.headers);
  }

  async post(body: string, options: CallOptions = {}): Promise<Reply> {
    const { signal, agent } = options;
    return new Reply(await send(this.url, { body, signal, agent, headers: { ...USUAL_HEADERS, ...this.headers } }));
  }

  request(method: string, params: object = {}, options: CallOptions = {}): Promise<Reply> {
    return this.post(requestBody(method, params, options), options);
  }

  /** Like `request`, for an answer that is read while it arrives. */
  stream(method: string, params: object = {}, options: CallOptions = {}): Promise<Stream> {
    const body = requestBody(method, params, options);
    return Stream.open(this.url, { body, headers: { ...USUAL_HEADERS, ...this.headers } });
  }

  /** Opens the stream that a GET gives. */
  listen(): Promise<Stream> {
    return Stream.open(this.url, { headers: { accept: "text/event-stream", ...this.headers } });
  }

  /** Answers a question that came as a request. */
  respond(id: Message["id"], result: object): Promise<Reply> {
    return this.post(JSON.stringify({ jsonrpc: "2.0", id, result }));
  }

  notify(method: string, params: object = {}, options?: CallOptions): Promise<Reply> {
    return this.post(JSON.stringify({ jsonrpc: "2.0", method, params }), options);
  }

  call(name: string, args: object = {}, options: CallOptions = {}): Promise<Reply> {
    return this.request("tools/call", { name, arguments: args, _meta: options.meta }, options);
  }

  /** For arguments that `JSON.stringify` cannot write. */
  callVerbatim(name: string, args: string, id = "1"): Promise<Reply> {
    return this.post(
      `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":{"name":"${name}","arguments":${args}}}`,
    );
  }

  async tools(): Promise<Tool[]> {
    const { result, text } = await this.request("tools/list");
    if (!result?.tools) throw new Error(`Expected a list of tools, and got: ${text}`);
    return result.tools;
  }

  async toolNames(): Promise<string[]> {
    return (await this.tools()).map(({ name }) => name).sort();
  }

  initialize(protocolVersion: string, capabilities: object = {}, options?: CallOptions): Promise<Reply> {
    const clientInfo = { name: "tollbar-tests", version: "1" };
    return this.request("initialize", { protocolVersion, capabilities, clientInfo }, options);
  }

  /** The same caller within a new MCP session. */
  async session(revision = "2025-11-25", capabilities: object = {}, options?: CallOptions): Promise<Caller> {
    const { headers, text } = await this.initialize(revision, capabilities, options);
    const id = headers["mcp-session-id"];
    if (typeof id !== "string") throw new Error(`Expected a session, and got: ${text}`);
    const session = this.with({ "mcp-session-id": id, "mcp-protocol-version": revision });
    await session.notify("notifications/initialized", {}, options);
    return session;
  }
}
