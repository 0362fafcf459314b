import { CircleCheck, CircleX, RotateCw, TriangleAlert } from "lucide-react";
import { useState } from "react";
import type { Check, ServerView, Status } from "../../api/generated";
import { Button } from "../../components/Button";
import { Spacer } from "../../components/Layout";
import { Loaded } from "../../components/Loaded";
import { Prose } from "../../components/Prose";
import { plural } from "../../format/count";
import { ConfirmMode } from "../server/settings/ConfirmMode";
import styles from "./Publish.module.css";
import { RemedyButton, type RemedyHandlers } from "./RemedyButton";
import { countFailures, useCheckup } from "./useCheckup";

const STATES = {
  failed: { Icon: CircleX, tone: "danger", word: "Failed" },
  warning: { Icon: TriangleAlert, tone: "neutral", word: "Warning" },
  passed: { Icon: CircleCheck, tone: "success", word: "Passed" },
};

type Props = { status: Status; server?: ServerView } & Omit<RemedyHandlers, "onMended">;

export function Checklist({ status, server, ...handlers }: Props) {
  const checkup = useCheckup(status, server);
  const checks = checkup.data?.checks;
  const again = () => checkup.refetch();
  return (
    <section className={styles.panel} aria-label="Go-live checklist" aria-busy={checkup.isFetching}>
      <header>
        <h2>Go-live checklist</h2>
        <small role="status">
          {checks && `${checks.filter(({ state }) => state === "passed").length} of ${checks.length} passed`}
        </small>
        <Spacer />
        <Button small icon={RotateCw} busy={checkup.isFetching} onClick={again}>
          Check again
        </Button>
      </header>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: WebKit scrolls by keyboard only what has the focus */}
      <div className={styles.checks} tabIndex={0}>
        <Loaded query={checkup}>
          {({ checks }) => (
            <ul>
              {checks.map((check) => (
                <CheckRow key={check.id} check={check} {...handlers} onMended={again} />
              ))}
            </ul>
          )}
        </Loaded>
      </div>
      {server && <GoLive server={server} failures={checks && !checkup.isError ? countFailures(checks) : undefined} />}
    </section>
  );
}

function CheckRow({ check, ...handlers }: { check: Check } & RemedyHandlers) {
  const { state, title, remedy } = check;
  const { detail, fix } = check.brief ?? check;
  const { Icon, tone, word } = STATES[state];
  return (
    <li className={styles.check} data-state={state} data-tone={tone}>
      <Icon role="img" aria-hidden={false} aria-label={word} />
      <div>
        <h3>{title}</h3>
        <p>{detail}</p>
        {fix && (
          <p>
            <Prose text={fix} />
          </p>
        )}
      </div>
      {remedy && <RemedyButton remedy={remedy} {...handlers} />}
    </li>
  );
}

function GoLive({ server, failures }: { server: ServerView; failures?: number }) {
  const [isAsking, setAsking] = useState(false);
  const isLive = server.mode === "live";

  function advice() {
    if (isLive) return `${server.name} is live: buyers pay real money.`;
    if (failures === undefined) return "The checks come before real money.";
    return failures
      ? `Fix ${plural(failures, "item")} to start charging real money.`
      : `${server.name} is ready to charge real money.`;
  }

  return (
    <footer>
      <span>{advice()}</span>
      <Spacer />
      {!isLive && (
        <Button variant="primary" disabled={failures !== 0} onClick={() => setAsking(true)}>
          Switch to live mode
        </Button>
      )}
      {isAsking && <ConfirmMode server={server.name} mode="live" onClose={() => setAsking(false)} />}
    </footer>
  );
}
