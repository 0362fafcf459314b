import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import type { Abi, Hex } from "viem";
import { testsPath } from "../../support/paths";

export interface Token {
  abi: Abi;
  code: Hex;
}

async function compile(content: string): Promise<Token> {
  const { default: solc } = await import("solc");
  const settings = {
    viaIR: true,
    optimizer: { enabled: true },
    evmVersion: "cancun",
    outputSelection: { "*": { Token: ["abi", "evm.deployedBytecode.object"] } },
  };
  const input = { language: "Solidity", sources: { source: { content } }, settings };
  const { contracts, errors } = JSON.parse(solc.compile(JSON.stringify(input)));
  if (!contracts) throw new Error(`The token does not compile: ${JSON.stringify(errors)}`);
  const { abi, evm } = contracts.source.Token;
  return { abi, code: `0x${evm.deployedBytecode.object}` };
}

/** Compiled once for each version of its source, since the compiler takes seconds to load. */
export async function compiledToken(): Promise<Token> {
  const source = readFileSync(testsPath("wallets/support/Token.sol"), "utf8");
  const path = testsPath(".cache", `token-${createHash("sha256").update(source).digest("hex").slice(0, 16)}.json`);
  if (!existsSync(path)) {
    mkdirSync(testsPath(".cache"), { recursive: true });
    // Renamed into place, because other workers may be looking for it.
    writeFileSync(`${path}.${process.pid}`, JSON.stringify(await compile(source)));
    renameSync(`${path}.${process.pid}`, path);
  }
  return JSON.parse(readFileSync(path, "utf8"));
}
