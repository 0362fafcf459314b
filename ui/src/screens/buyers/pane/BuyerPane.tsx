import { Pencil } from "lucide-react";
import type { Mode } from "../../../api/generated";
import { useRead } from "../../../api/hooks";
import { Button } from "../../../components/Button";
import { Loaded } from "../../../components/Loaded";
import { Notice } from "../../../components/Notice";
import { Pane } from "../../../components/Pane";
import { shortenId } from "../../../format/id";
import { formatMoment } from "../../../format/time";
import { openBuyer } from "../../../state/route";
import { nameOf } from "../buyer";
import { BalanceSection } from "./BalanceSection";
import { BlockBuyer } from "./BlockBuyer";
import { CallsSection } from "./CallsSection";
import { DialogButton } from "./DialogButton";
import { KeysSection } from "./KeysSection";
import { LimitsSection } from "./LimitsSection";
import { PaymentsSection } from "./PaymentsSection";
import { Rename } from "./Rename";
import { TermsSection } from "./TermsSection";

export function BuyerPane({ mode, id, onClose }: { mode: Mode; id: string; onClose: () => void }) {
  const read = useRead("buyer_show", { mode, buyer: id }, { gcTime: 0 });
  const buyer = read.data;
  return (
    <Pane
      label="Buyer"
      title={
        <h2 className="truncate" title={buyer?.label ?? id}>
          <bdi>{buyer ? nameOf(buyer) : "Buyer"}</bdi>
        </h2>
      }
      summary={<code>{id}</code>}
      actions={
        buyer && (
          <DialogButton
            variant="quiet"
            icon={Pencil}
            aria-label="Rename"
            title="Rename"
            dialog={(close) => <Rename mode={mode} buyer={buyer} onClose={close} />}
          />
        )
      }
      footer={
        buyer && (
          <>
            <small>Since {formatMoment(buyer.created_at_ms)}</small>
            <BlockBuyer mode={mode} buyer={buyer} />
          </>
        )
      }
      onClose={onClose}
    >
      <Loaded query={read}>
        {(buyer) => (
          <>
            {buyer.blocked && (
              <Notice banner tone="danger">
                <strong>Blocked.</strong> Every call is refused, and they cannot buy credit.
              </Notice>
            )}
            {buyer.first_buyer && <FirstBuyer id={buyer.first_buyer} blocked={buyer.first_buyer_blocked} />}
            <BalanceSection mode={mode} buyer={buyer} />
            <TermsSection mode={mode} buyer={buyer} />
            <KeysSection mode={mode} buyer={buyer} />
            <LimitsSection mode={mode} buyer={buyer} />
            <CallsSection mode={mode} buyer={buyer} />
            <PaymentsSection mode={mode} buyer={buyer} />
          </>
        )}
      </Loaded>
    </Pane>
  );
}

/** For a buyer that only another's moved credit has funded. */
function FirstBuyer({ id, blocked }: { id: string; blocked: boolean }) {
  return (
    <Notice banner tone={blocked ? "danger" : "neutral"} action={<Button onClick={() => openBuyer(id)}>Show</Button>}>
      <strong>An extra chat of {shortenId(id)}.</strong>{" "}
      {blocked ? "That buyer is blocked, so this one is too." : "It shares that buyer's free calls, limits and block."}
    </Notice>
  );
}
