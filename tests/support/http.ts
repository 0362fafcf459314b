import { type Agent, type IncomingHttpHeaders, type IncomingMessage, request } from "node:http";

export type Headers = Record<string, string>;

export interface Sending {
  method?: string;
  headers?: Headers;
  body?: string;
  /** Aborting closes the connection. */
  signal?: AbortSignal;
  /** Without one, each request has its own connection. */
  agent?: Agent;
}

export interface Response {
  status: number;
  headers: IncomingHttpHeaders;
  text: string;
}

/** Unlike `fetch`, this sends any `Host` header, adds none of its own and follows no redirect. */
export function open(url: string, { body, agent, ...options }: Sending = {}): Promise<IncomingMessage> {
  if (new URL(url).hostname !== "127.0.0.1") throw new Error(`Tests stay on loopback, and ${url} does not.`);
  return new Promise((resolve, reject) => {
    const method = body === undefined ? "GET" : "POST";
    request(url, { method, agent: agent ?? false, ...options }, resolve)
      .on("error", reject)
      .end(body);
  });
}

/** Like `open`, but waits for the whole body. */
export async function send(url: string, sending?: Sending): Promise<Response> {
  const incoming = await open(url, sending);
  const chunks: Buffer[] = await incoming.toArray();
  return { status: incoming.statusCode ?? 0, headers: incoming.headers, text: Buffer.concat(chunks).toString() };
}

export function submit(url: string, fields: Record<string, string>, headers: Headers = {}): Promise<Response> {
  const body = new URLSearchParams(fields).toString();
  return send(url, { body, headers: { "content-type": "application/x-www-form-urlencoded", ...headers } });
}

export function redirectOf({ status, headers, text }: Response): string {
  if (status !== 303 || !headers.location) throw new Error(`Expected a 303, and got ${status}: ${text}`);
  return headers.location;
}
