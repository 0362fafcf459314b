import { useState } from "react";
import { useCommand } from "../../../api/hooks";
import { Confirm } from "../../../components/Confirm";
import { PaneSection } from "../../../components/Pane";
import { TextField } from "../../../components/TextField";
import { formatMoney } from "../../../format/money";
import { type BuyerProps, type DialogProps, nameOf } from "../buyer";
import { DiscountField } from "../DiscountField";
import { type DiscountDraft, describeDiscount, discountText, draftOf } from "../discount";
import { DialogButton } from "./DialogButton";
import { Fact, Facts } from "./Facts";

export function TermsSection({ mode, buyer }: BuyerProps) {
  const edit = (
    <DialogButton dialog={(close) => <EditTerms mode={mode} buyer={buyer} onClose={close} />}>Edit terms</DialogButton>
  );
  return (
    <PaneSection title="Terms" aside={edit}>
      <Facts>
        <Fact label="What they pay">{describeDiscount(buyer.discount_percent)}</Fact>
        <Fact label="Daily cap">{buyer.daily_cap_micros === null ? "None" : formatMoney(buyer.daily_cap_micros)}</Fact>
        {buyer.own_daily_cap_micros !== null && (
          <Fact label="Their own daily cap">{formatMoney(buyer.own_daily_cap_micros)}</Fact>
        )}
        {buyer.own_call_cap_micros !== null && (
          <Fact label="Their own cap for a call">{formatMoney(buyer.own_call_cap_micros)}</Fact>
        )}
      </Facts>
    </PaneSection>
  );
}

function EditTerms({ mode, buyer, onClose }: DialogProps) {
  const set = useCommand("buyer_set");
  const [discount, setDiscount] = useState<DiscountDraft>();
  const [cap, setCap] = useState<string>();
  const savedCap = buyer.daily_cap_micros === null ? "" : formatMoney(buyer.daily_cap_micros);
  const changes = { discount: discount && discountText(discount), daily_cap: cap?.trim() };
  return (
    <Confirm
      title={`Terms for ${nameOf(buyer)}`}
      description="They apply from the next call, on every server."
      action="Save"
      disabled={discount !== undefined && changes.discount === undefined}
      command={set}
      onConfirm={() => set.mutate({ mode, buyer: buyer.id, changes }, { onSuccess: onClose })}
      onClose={onClose}
    >
      <DiscountField draft={discount ?? draftOf(buyer.discount_percent)} onChange={setDiscount} />
      <TextField
        label="Daily cap"
        hint="The most they can spend in a day. A call that would pass it is refused until midnight UTC."
        placeholder="No cap"
        inputMode="decimal"
        style={{ width: 130 }}
        value={cap ?? savedCap}
        onText={setCap}
      />
    </Confirm>
  );
}
