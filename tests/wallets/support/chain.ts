import { type Address, createTestClient, defineChain, type Hex, http, publicActions, walletActions } from "viem";
import { generatePrivateKey, privateKeyToAddress } from "viem/accounts";
import { onTestFinished } from "vitest";
import { testsPath } from "../../support/paths";
import { Program } from "../../support/program";
import { until } from "../../support/until";
import { compiledToken, type Token } from "./token";

export const CHAIN_ID = 84532;
export const NETWORK = `eip155:${CHAIN_ID}` as const;
/** Where Base Sepolia has it, so that clients pay under their default spending rules. */
export const USDC: Address = "0x036CbD53842c5426634e7929541eC2318f3dCF7e";

// The package's own launcher would leave anvil running when it is killed.
const PLATFORM = `${process.platform}-${process.arch === "x64" ? "amd64" : process.arch}`;
const ANVIL = testsPath(`node_modules/@foundry-rs/anvil-${PLATFORM}/bin/anvil`);

export function newAddress(): Address {
  return privateKeyToAddress(generatePrivateKey());
}

function connect(url: string, id: number) {
  const nativeCurrency = { name: "Ether", symbol: "ETH", decimals: 18 };
  const chain = defineChain({ id, name: "anvil", nativeCurrency, rpcUrls: { default: { http: [url] } } });
  const transport = http(url, { retryCount: 0, timeout: 30_000 });
  return createTestClient({ mode: "anvil", chain, transport }).extend(publicActions).extend(walletActions);
}

/** An anvil on loopback with the token in USDC's place, until the test ends. */
export class Chain {
  /** Sends every transaction and pays its gas. */
  readonly relayer = newAddress();
  private lastSent: Promise<unknown> = Promise.resolve();

  private constructor(
    readonly url: string,
    readonly client: ReturnType<typeof connect>,
    private readonly token: Token,
  ) {}

  static async start(id = CHAIN_ID): Promise<Chain> {
    const flags = ["--host=127.0.0.1", "--port=0", `--chain-id=${id}`, "--accounts=0", "--auto-impersonate"];
    const anvil = new Program(ANVIL, flags, { env: {} });
    onTestFinished(async () => void (await anvil.end("SIGKILL")));
    const [[, address], token] = await Promise.all([anvil.printed(/Listening on (\S+)\n/), compiledToken()]);
    const url = `http://${address}`;
    const chain = new Chain(url, connect(url, id), token);
    await chain.client.setCode({ address: USDC, bytecode: token.code });
    await chain.client.setBalance({ address: chain.relayer, value: 10n ** 20n });
    return chain;
  }

  /** One at a time, so that no two take the same transaction number. */
  write(call: { address: Address; abi: readonly unknown[]; functionName: string; args: readonly unknown[] }) {
    const sent = this.lastSent.then(() => this.client.writeContract({ ...call, account: this.relayer }));
    this.lastSent = sent.catch(() => {});
    return sent;
  }

  receipt(hash: Hex) {
    return until("the transaction is mined", () => this.client.getTransactionReceipt({ hash }).catch(() => undefined));
  }

  /** Calls the token, and gives the transaction's hash once it is mined. */
  async transact(functionName: string, ...args: unknown[]): Promise<Hex> {
    const { status, transactionHash } = await this.receipt(
      await this.write({ address: USDC, abi: this.token.abi, functionName, args }),
    );
    if (status !== "success") throw new Error(`${functionName} reverted.`);
    return transactionHash;
  }

  async balanceOf(owner: Address): Promise<number> {
    const call = { address: USDC, abi: this.token.abi, functionName: "balanceOf", args: [owner] };
    return Number(await this.client.readContract(call));
  }

  async advance(seconds: number): Promise<void> {
    await this.client.increaseTime({ seconds });
    await this.client.mine({ blocks: 1 });
  }
}
