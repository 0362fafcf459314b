import type { IncomingHttpHeaders } from "node:http";
import { x402Facilitator } from "@x402/core/facilitator";
import { type FacilitatorEvmSigner, toFacilitatorEvmSigner } from "@x402/evm";
import { ExactEvmScheme } from "@x402/evm/exact/facilitator";
import { until } from "../../support/until";
import type { Chain } from "./chain";
import { type Answer, listen } from "./listen";

export type Route = "supported" | "verify" | "settle";
/** Answers in the facilitator's place. `work` is what it would have done: for `settle`, that moves the money. */
export type Fault = (work: () => Promise<Answer>, isProbe: boolean) => Promise<Answer>;

export interface Question {
  route: Route;
  headers: IncomingHttpHeaders;
  body: string;
}

const SERVER_ERROR = { status: 500, json: { error: "Internal Server Error" } };

export const FAULTS = {
  "answers 500": async () => SERVER_ERROR,
  "drops the connection": async () => undefined,
  "does the work, then answers 500": (work) => work().then(() => SERVER_ERROR),
  "does the work, then drops the connection": (work) => work().then(() => undefined),
} satisfies Record<string, Fault>;

function signerOn(chain: Chain): FacilitatorEvmSigner {
  return toFacilitatorEvmSigner({
    ...(chain.client as unknown as FacilitatorEvmSigner),
    address: chain.relayer,
    writeContract: (call) => chain.write(call),
    async waitForTransactionReceipt({ hash }) {
      // Stands in for the three minutes that it would wait.
      if (!(await chain.client.getAutomine())) throw new Error("Timed out waiting for the receipt.");
      return chain.receipt(hash);
    },
  });
}

/** The official x402 facilitator on loopback, with faults on request. */
export class Facilitator {
  url = "";
  /** While it is, every connection is dropped. */
  isDown = false;
  readonly questions: Question[] = [];
  private readonly faults = new Map<Route, Fault>();

  static async start(chain: Chain): Promise<Facilitator> {
    const network = `eip155:${chain.client.chain.id}` as const;
    const official = new x402Facilitator().register(network, new ExactEvmScheme(signerOn(chain)));
    const facilitator = new Facilitator();
    facilitator.url = await listen(async ({ url = "", headers }, body) => {
      if (facilitator.isDown) return undefined;
      const route = url.split("/").at(-1) as Route;
      facilitator.questions.push({ route, headers, body });
      const work = async () => {
        if (route === "supported") return { status: 200, json: official.getSupported() };
        const { paymentPayload, paymentRequirements } = JSON.parse(body);
        return { status: 200, json: await official[route](paymentPayload, paymentRequirements) };
      };
      return facilitator.faults.get(route)?.(work, body.includes("mcp://tool/probe")) ?? work();
    });
    return facilitator;
  }

  asked(route: Route): Question[] {
    return this.questions.filter((question) => question.route === route);
  }

  /** Applies to every request on the route until `mend`. */
  fail(route: Route, fault: Fault | keyof typeof FAULTS): void {
    this.faults.set(route, typeof fault === "string" ? FAULTS[fault] : fault);
  }

  /** Applies to the settling of buyers' payments only, and not of Tollbar's probes. */
  failPayments(fault: keyof typeof FAULTS): void {
    this.fail("settle", (work, isProbe) => (isProbe ? work() : FAULTS[fault](work)));
  }

  mend(): void {
    this.isDown = false;
    this.faults.clear();
  }

  /** Keeps requests waiting, before or after their work. One that is never released is never finished. */
  hold(route: Route, when: "before" | "after") {
    const waiting: (() => void)[] = [];
    const wait = () => new Promise<void>((release) => waiting.push(release));
    this.fail(route, async (work) => {
      if (when === "before") await wait();
      const answer = await work();
      if (when === "after") await wait();
      return answer;
    });
    return {
      reached: (count = 1) => until(`${count} requests wait at /${route}`, () => waiting.length >= count),
      release: () => {
        this.faults.delete(route);
        for (const release of waiting) release();
      },
    };
  }
}
