import { randomBytes } from "node:crypto";
import { authorizationTypes } from "@x402/evm";
import { type Hex, parseSignature, toHex } from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import type { Caller } from "../../support/caller";
import type { Clock } from "../../support/clock";
import type { Response } from "../../support/http";
import type { Reply } from "../../support/reply";
import { CHAIN_ID, type Chain, USDC } from "./chain";
import { type Authorization, challengeOf, inSeconds, type Payment, paying } from "./payment";

const DOMAIN = { name: "USDC", version: "2", chainId: CHAIN_ID, verifyingContract: USDC } as const;

function split(signature: Hex) {
  const { v, r, s } = parseSignature(signature);
  return [Number(v), r, s];
}

/** A wallet with a fresh key, which signs whatever a test asks of it. */
export class Payer {
  readonly privateKey = generatePrivateKey();
  readonly account = privateKeyToAccount(this.privateKey);
  readonly address = this.account.address;

  /** For a test that moves Tollbar's clock. */
  clock?: Clock;

  constructor(private readonly chain: Chain) {}

  async setBalance(micros: number): Promise<this> {
    await this.chain.transact("setBalance", this.address, BigInt(micros));
    return this;
  }

  balance(): Promise<number> {
    return this.chain.balanceOf(this.address);
  }

  /** Answers the x402 challenge in a 402. The signature covers any `changes`. */
  async sign(challenged: Response, changes: Partial<Authorization> = {}): Promise<Payment> {
    const [accepted] = challengeOf(challenged).accepts;
    if (!accepted) throw new Error("The challenge accepts nothing.");
    const authorization = {
      from: this.address,
      to: accepted.payTo as Hex,
      value: accepted.amount,
      validAfter: "0",
      validBefore: inSeconds(accepted.maxTimeoutSeconds, this.clock?.now()),
      nonce: toHex(randomBytes(32)),
      ...changes,
    };
    return { x402Version: 2, accepted, payload: await this.authorize(authorization) };
  }

  async authorize(authorization: Authorization): Promise<Payment["payload"]> {
    const { value, validAfter, validBefore } = authorization;
    const numbers = { value: BigInt(value), validAfter: BigInt(validAfter), validBefore: BigInt(validBefore) };
    const signature = await this.account.signTypedData({
      domain: DOMAIN,
      types: authorizationTypes,
      primaryType: "TransferWithAuthorization",
      message: { ...authorization, ...numbers },
    });
    return { authorization, signature };
  }

  /** Gets a challenge and signs it. Each `send` is the same call with the same payment. */
  async order(caller: Caller, tool = "unique", args: object = {}, changes?: Partial<Authorization>) {
    const payment = await this.sign(await caller.call(tool, args), changes);
    return { payment, send: () => paying(caller, payment).call(tool, args) };
  }

  async buy(caller: Caller, tool?: string, args?: object): Promise<Reply> {
    return (await this.order(caller, tool, args)).send();
  }

  /** Puts an authorization on the chain without any facilitator. */
  submit({ authorization, signature }: Payment["payload"]): Promise<Hex> {
    const { from, to, value, validAfter, validBefore, nonce } = authorization;
    const numbers = [value, validAfter, validBefore].map(BigInt);
    return this.chain.transact("transferWithAuthorization", from, to, ...numbers, nonce, ...split(signature));
  }

  async cancel(nonce: Hex): Promise<Hex> {
    const CancelAuthorization = [
      { name: "authorizer", type: "address" },
      { name: "nonce", type: "bytes32" },
    ] as const;
    const signature = await this.account.signTypedData({
      domain: DOMAIN,
      types: { CancelAuthorization },
      primaryType: "CancelAuthorization",
      message: { authorizer: this.address, nonce },
    });
    return this.chain.transact("cancelAuthorization", this.address, nonce, ...split(signature));
  }
}
