import {
  Check,
  Clock,
  CreditCard,
  Gift,
  Link,
  Lock,
  type LucideIcon,
  Play,
  RotateCw,
  SearchCheck,
  Send,
  ShieldCheck,
  Undo2,
  Wallet,
  X,
} from "lucide-react";
import type { StoryStepKind, TrialStepKind } from "../api/generated";
import type { Tone } from "./Badge";
import styles from "./Timeline.module.css";

type StepKind = StoryStepKind | TrialStepKind;

export type Step = { kind: StepKind; title: string; detail: string; when: string };

const ICONS: Record<StepKind, LucideIcon> = {
  call: Send,
  offer: Lock,
  link: Link,
  pay: CreditCard,
  gift: Gift,
  webhook: ShieldCheck,
  asked: SearchCheck,
  retry: RotateCw,
  ran: Play,
  wallet: Wallet,
  pending: Clock,
  charged: Check,
  refunded: Undo2,
  failed: X,
};

const TONES: Partial<Record<StepKind, Tone>> = {
  offer: "toll",
  pending: "pending",
  charged: "success",
  failed: "danger",
};

/** The steps of one sale, oldest first. */
export function Timeline({ steps }: { steps: Step[] }) {
  return (
    <ol>
      {steps.map(({ kind, title, detail, when }, position) => {
        const Icon = ICONS[kind];
        return (
          // biome-ignore lint/suspicious/noArrayIndexKey: steps have no id, and never change places
          <li key={position} className={styles.step} data-tone={TONES[kind]}>
            <span className={styles.mark}>
              <Icon />
            </span>
            <strong className={styles.title}>{title}</strong>
            <small className={styles.when}>{when}</small>
            <small className={styles.detail}>{detail}</small>
          </li>
        );
      })}
    </ol>
  );
}
