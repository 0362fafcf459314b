import type { ReactNode } from "react";
import type { ConfinementNotice, ServerView } from "../../../api/generated";
import { useCommand, useStatus } from "../../../api/hooks";
import { Button } from "../../../components/Button";
import { Row } from "../../../components/Layout";
import { ErrorNotice, Notice } from "../../../components/Notice";
import { Prose } from "../../../components/Prose";
import { plural } from "../../../format/count";
import { formatMoment } from "../../../format/time";
import { AllowButton } from "./AllowDialog";
import styles from "./Confinement.module.css";
import { AllowAndRetry, ConfinementError } from "./ConfinementError";
import { useMend } from "./useMend";

type RefusedProps = { server: ServerView; onAllow: (destination: string) => void };

type Props = RefusedProps & {
  /** The settings list the grants too, and need the room. */
  isOverSettings: boolean;
  onReview: () => void;
};

type NoticeProps = { notice: ConfinementNotice; review: ReactNode };

/** Says that an upgrade confined the server, that it cannot start confined, and where it was refused. */
export function ConfinementNotices({ server, isOverSettings, onAllow, onReview }: Props) {
  const notices = useStatus().data?.confinement_notices ?? [];
  const find = (kind: ConfinementNotice["kind"]) =>
    notices.find((notice) => notice.server === server.name && notice.kind === kind);
  const blocked = find("blocked");
  const upgraded = find("upgraded");
  const review = (
    <Button small onClick={onReview}>
      Review
    </Button>
  );
  return (
    <>
      {blocked && <Blocked notice={blocked} review={review} />}
      {upgraded && <Upgraded notice={upgraded} isBrief={isOverSettings} review={review} />}
      {server.refused.length > 0 && <Refused server={server} onAllow={onAllow} />}
    </>
  );
}

function NoticeText({ notice: { title, text } }: { notice: ConfinementNotice }) {
  return (
    <>
      <strong>{title}.</strong>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: WebKit scrolls by keyboard only what has the focus */}
      <p className={styles.text} tabIndex={0}>
        <Prose text={text} />
      </p>
    </>
  );
}

function DismissButton({ server }: { server: string }) {
  const dismiss = useCommand("confinement_dismiss");
  return (
    <>
      <Button small variant="quiet" busy={dismiss.isPending} onClick={() => dismiss.mutate({ server })}>
        Dismiss
      </Button>
      <ErrorNotice error={dismiss.error} />
    </>
  );
}

function Upgraded({ notice, review, isBrief }: NoticeProps & { isBrief: boolean }) {
  const actions = (
    <Row className={styles.actions}>
      {review}
      <DismissButton server={notice.server} />
    </Row>
  );
  return (
    <Notice banner tone="neutral" action={actions}>
      {isBrief ? <strong>{notice.title}.</strong> : <NoticeText notice={notice} />}
    </Notice>
  );
}

function Blocked({ notice, review }: NoticeProps) {
  const { server, mend } = notice;
  const { allow, error, isPending } = useMend(server);
  // A consent is given in the settings, beside what stays open.
  const grants = mend && !mend.accept ? mend : null;
  return (
    <>
      <Notice banner tone="danger" action={review}>
        <NoticeText notice={notice} />
        {grants && !error?.field && <AllowAndRetry mend={grants} busy={isPending} onAllow={allow} />}
      </Notice>
      <ConfinementError banner error={error} onRetry={allow} />
    </>
  );
}

function Refused({ server: { name, refused }, onAllow }: RefusedProps) {
  return (
    <Notice banner tone="neutral" action={<DismissButton server={name} />}>
      <strong>
        Tollbar kept {name} from reaching {plural(refused.length, "destination")}.
      </strong>{" "}
      A buyer may have caused this, so allow only what the server needs.
      <ul className={styles.refused} aria-label="Refused destinations">
        {refused.map(({ destination, at_ms }) => (
          <li key={destination}>
            <AllowButton destination={destination} onAsk={onAllow} />
            <code>{destination}</code>
            <time>{formatMoment(at_ms)}</time>
          </li>
        ))}
      </ul>
    </Notice>
  );
}
