import { ArrowRight, Check, EyeOff } from "lucide-react";
import type { ServerView } from "../../api/generated";
import { useRead } from "../../api/hooks";
import { Badge } from "../../components/Badge";
import { Row, Spacer } from "../../components/Layout";
import { OutcomeBadge } from "../../components/Outcome";
import styles from "./FirstSalePath.module.css";

export function FirstSalePath({ servers }: { servers: ServerView[] }) {
  const earnings = useRead("earnings", { mode: "test" }).data;
  const steps = [
    {
      title: "Add a server",
      about: "Its tools start out hidden.",
      done: servers.length > 0,
      picture: (
        <Badge tone="neutral" icon={EyeOff}>
          Hidden
        </Badge>
      ),
    },
    {
      title: "Click a price",
      about: "Pick a tool and type an amount.",
      done: servers.some((server) => server.priced > 0),
      picture: (
        <>
          <code>search_docs</code>
          <strong className={styles.price}>$0.002</strong>
        </>
      ),
    },
    {
      title: "Test as a buyer",
      about: "A built-in buyer pays with play money.",
      done: Boolean(earnings?.paid_calls),
      picture: (
        <>
          <OutcomeBadge outcome="payment_required" />
          <ArrowRight />
          <OutcomeBadge outcome="paid" />
        </>
      ),
    },
    {
      title: "See it earn",
      about: "The sale lands in Feed and Earnings.",
      done: Boolean(earnings?.earned_micros),
      picture: <strong className={styles.earned}>+$0.002</strong>,
    },
  ];
  const current = steps.findIndex((step) => !step.done);

  return (
    <section className={styles.path} aria-label="The path to your first test sale">
      <Row>
        <h2 className={styles.heading}>The path to your first test sale</h2>
        <Spacer />
        <small>{current < 0 ? "All done" : `Step ${current + 1} of ${steps.length}`}</small>
      </Row>
      <ol className={styles.steps}>
        {steps.map(({ title, about, done, picture }, position) => (
          <li key={title} className={styles.step} aria-current={position === current && "step"} data-done={done}>
            <span className={styles.number}>{done ? <Check role="img" aria-label="Done" /> : position + 1}</span>
            <h3>{title}</h3>
            <small>{about}</small>
            <div className={styles.picture} aria-hidden>
              {picture}
            </div>
          </li>
        ))}
      </ol>
    </section>
  );
}
