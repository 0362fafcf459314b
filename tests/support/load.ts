import type { Headers } from "./http";
import { testsPath } from "./paths";
import { Program } from "./program";

/** A stdio server in C that costs almost nothing, so that a load measures the gateway. */
export const ECHO_SERVER = testsPath(".cache/echo-mcp");

export interface Load {
  url: string;
  /** In these, `{id}` stands for the id of each call, and `{buyer}` for a number from 1 to `buyers`. */
  headers: Headers;
  buyers?: number;
  meta?: object;
  /** Whether the right reply is a 402. */
  isUnpaid?: boolean;
  connections: number;
  seconds: number;
  /** Of the text that each call has echoed. */
  bytes?: number;
  /** What that text repeats, with nothing that JSON escapes. */
  filler?: string;
  /** Calls a second, where the load is not to run flat out. */
  rate?: number;
}

export interface Loaded {
  /** Replies that held their call's id and text. */
  right: number;
  wrong: number;
  /** One of the wrong replies. */
  sample: string;
  socketErrors: number;
  perSecond: number;
  medianMs: number;
  p99Ms: number;
}

const END = '"}},"id":1000000000}';
const IDS_PER_LOAD = 20_000_000;
let firstId = 1_000_000_000;

/** Calls `echo` through wrk. No two calls are alike, within a load or across loads. */
export async function load({ url, headers, connections, seconds, ...rest }: Load): Promise<Loaded> {
  const { bytes = 100, rate = 0, buyers = 1, isUnpaid = false, filler = "x", meta } = rest;
  const params = { _meta: meta, name: "echo", arguments: { text: "" } };
  const start = JSON.stringify({ jsonrpc: "2.0", method: "tools/call", params }).slice(0, -'"}}}'.length);
  const { host, pathname } = new URL(url);
  const fields = {
    Host: host,
    "Content-Type": "application/json",
    "Content-Length": start.length + bytes + END.length,
    Accept: "application/json, text/event-stream",
    ...headers,
  };
  const head = [`POST ${pathname} HTTP/1.1`, ...Object.entries(fields).map((field) => field.join(": ")), "", ""];
  firstId += IDS_PER_LOAD;
  const options = ["-t1", `-c${connections}`, `-d${seconds}s`, "--timeout", "60s", "-s", testsPath("support/load.lua")];
  const forScript = [firstId, bytes, rate, head.join("\r\n"), start, buyers, isUnpaid, filler].map(String);
  const output = await new Program("wrk", [...options, url, "--", ...forScript]).output();
  const result = output.split("RESULT\t")[1]?.split("\t") ?? [];
  const [right = 0, wrong = 0, socketErrors = 0, micros = 0, median = 0, p99 = 0] = result.map(Number);
  const sample = result.at(-1)?.trim() ?? "";
  const perSecond = (right * 1e6) / micros;
  return { right, wrong, sample, socketErrors, perSecond, medianMs: median / 1e3, p99Ms: p99 / 1e3 };
}
