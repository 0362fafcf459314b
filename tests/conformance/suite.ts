import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { parse } from "yaml";
import { testsPath } from "../support/paths";
import { Program } from "../support/program";

const SUITE = testsPath("node_modules/@modelcontextprotocol/conformance");

export interface Check {
  id: string;
  status: string;
  errorMessage?: string;
}

export interface Score {
  passed: number;
  /** What went wrong in each required scenario that did not pass. */
  misses: Record<string, string[]>;
}

function requiredScenarios(revision: string): string[] {
  return parse(readFileSync(join(SUITE, "requirements", `${revision}.yaml`), "utf8")).server;
}

function problemsOf(scenario: string, results: string): string[] {
  const folder = readdirSync(results).find((name) =>
    new RegExp(`^server-${scenario}-\\d{4}-\\d\\d-\\d\\dT`).test(name),
  );
  if (!folder) return ["It did not run."];
  const checks: Check[] = JSON.parse(readFileSync(join(results, folder, "checks.json"), "utf8"));
  const failures = checks.filter(({ status }) => status === "FAILURE");
  if (failures.length > 0) return failures.map(({ id, errorMessage }) => `${id}: ${errorMessage}`);
  return checks.some(({ status }) => status === "SUCCESS") ? [] : ["None of its checks passed."];
}

/** `results` is a folder. */
export function startSuite(args: string[], results: string, env: NodeJS.ProcessEnv = {}): Program {
  const words = [join(SUITE, "dist/index.js"), ...args, "-o", results];
  const suite = new Program(testsPath(".cache/node/bin/node"), words, { cwd: results, env });
  onTestFinished(async () => void (await suite.end("SIGKILL")));
  return suite;
}

/** Runs the official suite against an endpoint, and scores the scenarios that the revision requires. */
export async function runSuite(url: string, revision: string, results: string): Promise<Score> {
  const suite = startSuite(["server", "--url", url, "--requirements", revision], results);
  // Its exit code says less than its results do, but a run that never reached the end has none to trust.
  await suite.ended;
  await suite.printed(/=== SUMMARY ===/);

  const scenarios = requiredScenarios(revision).map((name) => [name, problemsOf(name, results)] as const);
  const misses = scenarios.filter(([, problems]) => problems.length > 0);
  return { passed: scenarios.length - misses.length, misses: Object.fromEntries(misses) };
}
