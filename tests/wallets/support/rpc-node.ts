import { send } from "../../support/http";
import type { Chain } from "./chain";
import { type Answer, listen } from "./listen";

/** Hosted nodes carry their API key in the path. */
export const NODE_KEY = "node-key-5f1c9a7e";

const PRUNED = { code: 4444, message: "pruned history unavailable" };

interface Question {
  id: number;
  method: string;
  params: [string & { fromBlock: string; toBlock: string }];
}

/** The chain as Tollbar sees it: through a hosted node, which has limits and can be down. */
export class RpcNode {
  url = "";
  isDown = false;
  blocksPerSearch = 500;
  /** After this many searches, one gets status 429. */
  searchesPerBurst = Number.POSITIVE_INFINITY;
  oldestBlock = 0;
  oldestLog = 0;
  refusedMethod?: string;
  private searches = 0;

  static async start(chain: Chain): Promise<RpcNode> {
    const node = new RpcNode();
    const origin = await listen(async ({ url }, body) => {
      if (node.isDown) return undefined;
      if (url !== `/v2/${NODE_KEY}`) return { status: 401, json: {} };
      const refusal = node.refusalOf(JSON.parse(body));
      if (refusal) return refusal;
      const { status, text } = await send(chain.url, { body, headers: { "content-type": "application/json" } });
      return { status, json: JSON.parse(text) };
    });
    node.url = `${origin}/v2/${NODE_KEY}`;
    return node;
  }

  private refusalOf({ id, method, params: [first] }: Question): Answer | undefined {
    const failure = (error: object, status = 200) => ({ status, json: { jsonrpc: "2.0", id, error } });
    if (method === this.refusedMethod) return failure({ code: -32601, message: `Not in the plan of ${NODE_KEY}` });
    if (method === "eth_getBlockByNumber" && Number(first) < this.oldestBlock) return failure(PRUNED);
    if (method !== "eth_getLogs") return undefined;

    this.searches += 1;
    if (this.searches > this.searchesPerBurst) {
      this.searches = 0;
      return failure({ code: 429, message: "Too many requests" }, 429);
    }
    const [from, to] = [Number(first.fromBlock), Number(first.toBlock)];
    if (!(to - from < this.blocksPerSearch)) return failure({ code: -32005, message: "Too many blocks" });
    return from < this.oldestLog ? failure(PRUNED) : undefined;
  }
}
