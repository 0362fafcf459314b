import { Ban, Check, Circle, Clock, Hand, Lock, type LucideIcon, TriangleAlert, Undo2, X } from "lucide-react";
import type { Outcome, OutcomeCounts } from "../api/generated";
import { Badge, type Tone } from "./Badge";

export const OUTCOMES: Record<Outcome, { label: string; icon: LucideIcon; tone: Tone; mark: string }> = {
  paid: { label: "Paid", icon: Check, tone: "success", mark: "var(--chart-2)" },
  free: { label: "Free", icon: Circle, tone: "neutral", mark: "var(--chart-5)" },
  payment_required: { label: "402", icon: Lock, tone: "toll", mark: "var(--toll-mark)" },
  failed: { label: "Failed", icon: X, tone: "danger", mark: "var(--danger)" },
  refused: { label: "Refused", icon: Ban, tone: "neutral", mark: "var(--chart-4)" },
  pending: { label: "Pending", icon: Clock, tone: "pending", mark: "var(--text)" },
  refund: { label: "Refund", icon: Undo2, tone: "neutral", mark: "var(--text)" },
};

/** The ways in which a call can end. A refund is no call. */
export const CALL_OUTCOMES = Object.keys(OUTCOMES).filter((outcome) => outcome !== "refund") as (keyof OutcomeCounts)[];

export function OutcomeBadge({ outcome, refunded }: { outcome: Outcome; refunded?: boolean }) {
  if (refunded) return <RefundedBadge />;
  const { label, icon, tone } = OUTCOMES[outcome];
  return (
    <Badge tone={tone} icon={icon}>
      {label}
    </Badge>
  );
}

/** For a payment that waits for the owner. */
export function HeldBadge() {
  return (
    <Badge tone="pending" icon={Hand}>
      Held
    </Badge>
  );
}

export function RefundedBadge() {
  return (
    <Badge tone="neutral" icon={Undo2}>
      Refunded
    </Badge>
  );
}

export function DebtBadge() {
  return (
    <Badge tone="danger" icon={TriangleAlert}>
      In debt
    </Badge>
  );
}
