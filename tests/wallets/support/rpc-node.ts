import { send } from "../../support/http";
import type { Chain } from "./chain";
import { listen } from "./listen";

const MOST_BLOCKS_PER_SEARCH = 500;
/** Hosted nodes carry their API key in the path. */
export const NODE_KEY = "node-key-5f1c9a7e";

/** The chain as Tollbar sees it: through a hosted node, which limits searches and can be down. */
export class RpcNode {
  url = "";
  isDown = false;

  static async start(chain: Chain): Promise<RpcNode> {
    const node = new RpcNode();
    const origin = await listen(async ({ url }, body) => {
      if (node.isDown) return undefined;
      if (url !== `/v2/${NODE_KEY}`) return { status: 401, json: {} };
      const { id, method, params } = JSON.parse(body);
      if (method === "eth_getLogs" && !(params[0].toBlock - params[0].fromBlock < MOST_BLOCKS_PER_SEARCH)) {
        return { status: 200, json: { jsonrpc: "2.0", id, error: { code: -32005, message: "Too many blocks" } } };
      }
      const { status, text } = await send(chain.url, { body, headers: { "content-type": "application/json" } });
      return { status, json: JSON.parse(text) };
    });
    node.url = `${origin}/v2/${NODE_KEY}`;
    return node;
  }
}
