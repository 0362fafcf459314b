import type { Outcome, WalletPayment } from "../../api/generated";
import { CopyButton } from "../../components/CopyButton";
import { ExplorerLink } from "../../components/ExplorerLink";
import { Row, Spacer } from "../../components/Layout";
import { PaneSection } from "../../components/Pane";
import styles from "./Feed.module.css";

export function WalletSection({ wallet, outcome }: { wallet: WalletPayment; outcome: Outcome }) {
  const signed = outcome === "paid" || outcome === "pending";
  return (
    <PaneSection title="Wallet" aside={<CopyButton text={wallet.payer} what="the payer's address" />}>
      <div>
        <small>
          {signed ? "Payer" : "Claimed payer"}, by {wallet.protocol}
        </small>
        <code className={styles.payer}>{wallet.payer}</code>
      </div>
      {wallet.transaction && (
        <Row>
          <small>Transaction</small>
          <Spacer />
          <ExplorerLink wallet={wallet} />
        </Row>
      )}
    </PaneSection>
  );
}
