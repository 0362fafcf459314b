import { ArrowUpRight } from "lucide-react";
import type { WalletPayment } from "../api/generated";
import { NONE } from "../format/count";
import { shortenId } from "../format/id";
import styles from "./Link.module.css";

export function ExplorerLink({ wallet: { transaction, explorer_url } }: { wallet: WalletPayment }) {
  if (!transaction) return <small>{NONE}</small>;
  const hash = <code>{shortenId(transaction)}</code>;
  if (!explorer_url) return hash;
  return (
    <a className={styles.link} href={explorer_url} target="_blank" rel="noreferrer" title="Open in the block explorer">
      {hash}
      <ArrowUpRight />
    </a>
  );
}
