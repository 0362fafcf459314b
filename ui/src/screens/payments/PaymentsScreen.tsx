import type { Mode } from "../../api/generated";
import { useRead } from "../../api/hooks";
import card from "../../components/Card.module.css";
import { PageHeader, Scroll } from "../../components/Layout";
import { Loaded } from "../../components/Loaded";
import { Notice } from "../../components/Notice";
import { CreditPayments } from "./CreditPayments";
import { Debts } from "./Debts";
import { RailCards } from "./RailCards";
import { Settlements } from "./Settlements";
import { SellerCard } from "./seller/SellerCard";
import { Webhooks } from "./Webhooks";

export function PaymentsScreen({ mode }: { mode: Mode }) {
  const kinds = useRead("rail_kinds", { mode });
  const rails = useRead("rail_list", { mode });
  const settlements = useRead("settlement_list", { mode });
  const payments = useRead("payment_list", { mode });
  const debtors = useRead("buyer_list", { mode, in_debt: true });
  const webhooks = useRead("webhook_list", { mode });
  const seller = useRead("seller", {});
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
        <Loaded query={debtors}>{(all) => all.length > 0 && <Debts buyers={all} />}</Loaded>
        <Loaded query={kinds}>
          {(kinds) => <Loaded query={rails}>{(rails) => <RailCards mode={mode} kinds={kinds} rails={rails} />}</Loaded>}
        </Loaded>
        <Loaded query={settlements}>{(all) => all.length > 0 && <Settlements mode={mode} settlements={all} />}</Loaded>
        <Loaded query={payments}>{(all) => all.length > 0 && <CreditPayments mode={mode} payments={all} />}</Loaded>
        <Loaded query={webhooks}>{(all) => all.length > 0 && <Webhooks webhooks={all} />}</Loaded>
        <Loaded query={seller}>{(seller) => <SellerCard seller={seller} />}</Loaded>
      </Scroll>
    </>
  );
}
