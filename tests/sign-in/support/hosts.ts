// Real MCP clients, each in a process of its own, with credentials that outlast it.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { onTestFinished } from "vitest";
import type { ToolClient } from "../../clients/buying";
import { connectSdk1 } from "../../clients/connect";
import { npmProgram, pythonWithSdk } from "../../clients/installed";
import { send } from "../../support/http";
import { testsPath } from "../../support/paths";
import { Program } from "../../support/program";
import { times } from "../../support/times";
import { until } from "../../support/until";
import type { Person } from "./person";

type Result = Awaited<ReturnType<ToolClient["callTool"]>>;

export interface Host {
  /** Calls `echo` so many times at once. */
  call(calls: number, isDayLater?: boolean): Promise<Result[]>;
  close(): Promise<unknown>;
}

export interface Setting {
  url: string;
  /** Where it keeps its credentials. */
  folder: string;
  /** Answers the consent page. */
  person: Person;
}

const CONSENT_URL = /(http:\S+\/authorize\?\S+)\s/;

/** Speaks the lines of JSON that `sdk-host.js` and `sdk_host.py` do. */
async function startSdkHost([command = "", ...args]: string[], person: Person): Promise<Host> {
  const child = spawn(command, args, { env: {}, stdio: ["pipe", "pipe", "inherit"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  async function results(): Promise<Result[]> {
    const { value, done } = await lines.next();
    if (done) throw new Error(`${args[0]} has ended.`);
    const message = JSON.parse(value);
    if (message.results) return message.results;
    child.stdin.write(`${await person.allow(message.consentUrl)}\n`);
    return results();
  }

  await results();
  return {
    call(calls, isDayLater = false) {
      child.stdin.write(`${JSON.stringify({ calls, isDayLater })}\n`);
      return results();
    },
    close: () => Promise.all([once(child, "close"), child.stdin.end()]),
  };
}

function typescriptSdk(major: 1 | 2) {
  return ({ url, folder, person }: Setting) => {
    const script = testsPath("sign-in/support/sdk-host.js");
    return startSdkHost([process.execPath, script, url, join(folder, "kept.json"), `${major}`], person);
  };
}

function pythonSdk(major: 1 | 2) {
  return ({ url, folder, person }: Setting) => {
    const script = testsPath("sign-in/support/sdk_host.py");
    return startSdkHost([pythonWithSdk(major), script, url, join(folder, "kept.json")], person);
  };
}

/** Answers the consent page if `printed` comes to hold its URL before `work` is over, and visits the callback. */
async function consentingTo<T>(work: Promise<T>, printed: () => string, person: Person): Promise<T> {
  let isOver = false;
  const end = () => {
    isOver = true;
  };
  work.then(end, end);
  await until("it signs in or ends", () => isOver || CONSENT_URL.test(printed()));
  const [, consentUrl] = printed().match(CONSENT_URL) ?? [];
  if (consentUrl) await send((await person.allow(consentUrl)).href);
  return work;
}

async function mcpRemote({ url, folder, person }: Setting): Promise<Host> {
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [npmProgram("mcp-remote"), url, "--host", "127.0.0.1"],
    env: { HOME: folder, BROWSER: "true", MCP_REMOTE_CONFIG_DIR: folder },
    stderr: "pipe",
  });
  let printed = "";
  transport.stderr?.on("data", (text) => {
    printed += text;
  });
  const client = await consentingTo(connectSdk1(transport), () => printed, person);
  return { call: (calls) => times(calls, () => client.callTool({ name: "echo" })), close: () => client.close() };
}

/** Each of its calls is a new process. */
async function inspector({ url, folder, person }: Setting): Promise<Host> {
  const args = [
    testsPath(".cache/inspector/node_modules/.bin/mcp-inspector"),
    ...["--cli", url, "--transport", "http", "--method", "tools/call", "--tool-name", "echo"],
    ...["--callback-url", "http://127.0.0.1:0/callback"],
  ];
  const env = { HOME: folder, BROWSER: "true", MCP_AUTO_OPEN_ENABLED: "true", MCP_INSPECTOR_SECRET_STORE: "file" };
  async function callOnce(): Promise<Result> {
    const program = new Program(testsPath(".cache/node/bin/node"), args, { env, cwd: folder });
    onTestFinished(async () => void (await program.end("SIGKILL")));
    const { stdout, stderr } = await consentingTo(program.ended, () => program.stderr, person);
    if (!stdout) throw new Error(`The Inspector gave no result: ${stderr}`);
    return JSON.parse(stdout);
  }
  return { call: (calls) => times(calls, callOnce), close: async () => {} };
}

export const HOSTS = Object.entries({
  "the TypeScript SDK 1": typescriptSdk(1),
  "the TypeScript SDK 2": typescriptSdk(2),
  "the Python SDK 1": pythonSdk(1),
  "the Python SDK 2": pythonSdk(2),
  "mcp-remote": mcpRemote,
  "the Inspector": inspector,
});
