import { Ban, Gift, MessageSquare, Tag } from "lucide-react";
import type { BuyerView } from "../../api/generated";
import { Badge } from "../../components/Badge";
import { DebtBadge } from "../../components/Outcome";
import { describeDiscount, FREE_ACCESS } from "./discount";

export function BuyerMarks({ buyer }: { buyer: BuyerView }) {
  const { blocked, balance_micros, discount_percent, first_buyer, first_buyer_blocked } = buyer;
  return (
    <>
      {first_buyer && (
        <Badge tone="neutral" icon={MessageSquare}>
          Extra chat
        </Badge>
      )}
      {(blocked || first_buyer_blocked) && (
        <Badge tone="danger" icon={Ban}>
          Blocked
        </Badge>
      )}
      {balance_micros < 0 && <DebtBadge />}
      {discount_percent > 0 && (
        <Badge tone="neutral" icon={discount_percent === FREE_ACCESS ? Gift : Tag}>
          {describeDiscount(discount_percent)}
        </Badge>
      )}
    </>
  );
}
