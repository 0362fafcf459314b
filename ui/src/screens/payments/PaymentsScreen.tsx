import type { Mode } from "../../api/generated";
import { useRead } from "../../api/hooks";
import card from "../../components/Card.module.css";
import { PageHeader, Scroll } from "../../components/Layout";
import { Loaded } from "../../components/Loaded";
import { Notice } from "../../components/Notice";
import { CreditPayments } from "./CreditPayments";
import { CustomCard } from "./CustomCard";
import { Settlements } from "./Settlements";
import { WalletCard } from "./wallet/WalletCard";

export function PaymentsScreen({ mode }: { mode: Mode }) {
  const rails = useRead("rail_list", { mode });
  const settlements = useRead("settlement_list", { mode });
  const payments = useRead("payment_list", { mode });
  return (
    <>
      <PageHeader title="Payments">
        <small>How buyers pay in {mode} mode, and what they have paid.</small>
      </PageHeader>
      <Scroll className={card.cards}>
        {mode === "test" && (
          <Notice tone="test">
            <strong>The built-in test rail is always there,</strong> so buyers can pay with play money. Add another only
            to rehearse it.
          </Notice>
        )}
        <Loaded query={rails}>
          {(rails) => (
            <>
              <WalletCard
                mode={mode}
                startOpen={rails.length === 0}
                wallet={rails.find((view) => view.rail === "wallet")}
              />
              <CustomCard mode={mode} custom={rails.find((view) => view.rail === "custom")} />
            </>
          )}
        </Loaded>
        <Loaded query={settlements}>{(all) => all.length > 0 && <Settlements mode={mode} settlements={all} />}</Loaded>
        <Loaded query={payments}>{(all) => all.length > 0 && <CreditPayments mode={mode} payments={all} />}</Loaded>
      </Scroll>
    </>
  );
}
