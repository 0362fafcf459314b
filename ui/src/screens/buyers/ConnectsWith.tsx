import type { BuyerView, KeyView } from "../../api/generated";
import { NONE } from "../../format/count";

function waysOf({ origin, connections }: KeyView): string[] {
  if (origin === "wallet") return ["Wallet"];
  return connections.length > 0 ? connections.map(({ app }) => app) : ["Key"];
}

/** The apps that a buyer has signed in from, or else the kind of key that it has. */
export function ConnectsWith({ buyer }: { buyer: BuyerView }) {
  const ways = new Set(buyer.keys.filter(({ revoked }) => !revoked).flatMap(waysOf));
  const text = [...ways].join(", ") || NONE;
  return (
    <div className="truncate" title={text}>
      {text}
    </div>
  );
}
