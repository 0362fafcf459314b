import type { ReactNode } from "react";
import type { CallStory, Excerpt, FeedRow, StoryStep } from "../../api/generated";
import { CopyButton } from "../../components/CopyButton";
import { CodeBlock, PaneSection } from "../../components/Pane";
import { Timeline } from "../../components/Timeline";
import { plural } from "../../format/count";
import { shortenId } from "../../format/id";
import { indentJson } from "../../format/json";
import { formatMoney } from "../../format/money";
import { formatClock, formatSpan } from "../../format/time";
import styles from "./Feed.module.css";
import { WalletSection } from "./WalletSection";

export function Story({ story, action }: { story: CallStory; action: ReactNode }) {
  const { row, steps } = story;
  const { outcome, wallet } = row;
  const refusal = refusalOf(row);
  const wait = waitOf(steps);
  return (
    <>
      {steps.length > 0 && (
        <PaneSection title={outcome === "paid" ? "How this sale went" : "How this call went"} aside={action}>
          <Timeline
            steps={steps.map((step) => ({ ...step, detail: detailOf(step, row), when: formatClock(step.at_ms) }))}
          />
          {wait && <small>From 402 to paid in {wait}.</small>}
        </PaneSection>
      )}
      {refusal && (
        <PaneSection title={outcome === "failed" ? "Why it failed" : "Why it was refused"}>
          <p className={styles.reason}>{refusal}</p>
        </PaneSection>
      )}
      {story.price_reason && (
        <PaneSection title="Why this price">
          <p className={styles.reason}>{story.price_reason}</p>
        </PaneSection>
      )}
      {wallet && <WalletSection wallet={wallet} outcome={outcome} />}
      {story.arguments && <ExcerptSection title="Arguments" excerpt={story.arguments} />}
      {story.result && <ExcerptSection title="Result" excerpt={story.result} />}
      {!story.arguments && !story.result && (
        <PaneSection title="Arguments and result">
          <small>Not held. The feed keeps these only for recent calls, and for ten minutes.</small>
        </PaneSection>
      )}
    </>
  );
}

function detailOf({ kind, detail }: StoryStep, { wallet, reason }: FeedRow): string {
  // The reason has a section of its own, and so has a wallet's whole address.
  if (kind === "failed" && detail === reason) return "";
  return wallet && kind === "wallet" ? detail.replace(wallet.payer, () => shortenId(wallet.payer)) : detail;
}

function refusalOf({ outcome, reason, buyer_id, amount_micros }: FeedRow): string | null {
  if (outcome === "failed" || outcome === "refused") return reason;
  if (outcome !== "payment_required") return null;
  const price = formatMoney(amount_micros ?? 0);
  return (
    reason ??
    (buyer_id ? `The buyer's credit did not cover ${price}.` : `It costs ${price}, and the caller had no credit.`)
  );
}

function waitOf(steps: StoryStep[]): string | undefined {
  const [first, last] = [steps[0], steps.find(({ kind }) => kind === "charged")];
  if (first?.kind !== "offer" || !last) return undefined;
  const spanMs = last.at_ms - first.at_ms;
  if (spanMs < 1000) return "under a second";
  return spanMs < 60_000 ? `${Math.floor(spanMs / 1000)} s` : formatSpan(spanMs);
}

function ExcerptSection({ title, excerpt }: { title: string; excerpt: Excerpt }) {
  return (
    <PaneSection title={title} aside={<CopyButton text={excerpt.text} what={`the ${title.toLowerCase()}`} />}>
      <CodeBlock>{indentJson(excerpt.text)}</CodeBlock>
      {excerpt.truncated && <small>Only the start of {plural(excerpt.total_bytes, "byte")}.</small>}
    </PaneSection>
  );
}
