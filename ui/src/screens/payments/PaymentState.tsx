import { Check, TriangleAlert } from "lucide-react";
import type { PaymentView } from "../../api/generated";
import { Badge } from "../../components/Badge";
import { HeldBadge, RefundedBadge } from "../../components/Outcome";

export function PaymentState({ payment }: { payment: PaymentView }) {
  if (payment.disputed)
    return (
      <Badge tone="danger" icon={TriangleAlert}>
        Disputed
      </Badge>
    );
  if (payment.refunded_micros > 0 && payment.refunded_micros >= payment.collected_micros) return <RefundedBadge />;
  if (payment.credited_micros === null) return <HeldBadge />;
  return (
    <Badge tone="success" icon={Check}>
      Credited
    </Badge>
  );
}
