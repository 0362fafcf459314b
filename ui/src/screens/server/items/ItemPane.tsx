import { History, Play } from "lucide-react";
import { useId } from "react";
import type { ItemView, PlanView, ServerView } from "../../../api/generated";
import { useCommand, useRead } from "../../../api/hooks";
import { Button, IconButton } from "../../../components/Button";
import { WrappedName } from "../../../components/ItemName";
import { KINDS } from "../../../components/kinds";
import { Loaded } from "../../../components/Loaded";
import { Notice } from "../../../components/Notice";
import { Pane, PaneSection } from "../../../components/Pane";
import { PlanForm, SaveBar } from "../plan/PlanForm";
import { ReplaySection } from "../plan/ReplaySection";
import { Summary } from "../plan/Summary";
import { usePlan } from "../plan/usePlan";
import { Quote } from "../trial/Quote";
import { SampleCall } from "../trial/SampleCall";
import styles from "../trial/Trial.module.css";
import { TrialReport } from "../trial/TrialReport";
import { ChangeNotice } from "./ChangeNotice";

type Props = { server: ServerView; item: ItemView; onHistory: () => void; onClose: () => void };

export function ItemPane(props: Props) {
  const { server, item, onClose } = props;
  const view = useRead("plan", { server: server.name, item: { kind: item.kind, name: item.name } }, { gcTime: 0 });
  if (view.data) return <PlanPane {...props} view={view.data} />;
  return (
    <Pane {...headingOf(item)} summary={summaryOf(item)} footer={null} onClose={onClose}>
      {view.isError && <Loaded query={view}>{() => null}</Loaded>}
    </Pane>
  );
}

function PlanPane({ server, item, view, onHistory, onClose }: Props & { view: PlanView }) {
  const { kind, name } = item;
  const { use } = KINDS[kind];
  const planFormId = useId();
  const sampleFormId = useId();
  const plan = usePlan(server, { kind, name }, view);
  const trial = useCommand("try_call");
  const obstacle = obstacleTo(server, item);
  const draftEffect = plan.isEdited ? plan.effect : undefined;
  const isHidden = plan.draft.base.amount.trim().toLowerCase() === "hidden";
  const canQuote = plan.arguments.length > 0 && !isHidden && (!plan.isEdited || draftEffect !== undefined);

  function buy(json: string | null) {
    if (json === null || plan.isEdited) return trial.reset();
    trial.mutate({ server: server.name, item: { kind, name }, arguments: json });
  }

  const testBar = (
    <>
      <small>
        {obstacle ??
          (server.mode === "test"
            ? `A real ${use}, paid with play money.`
            : "Uses gifted credit, so it never counts as earned.")}
      </small>
      <Button
        type="submit"
        form={sampleFormId}
        variant="primary"
        icon={Play}
        disabled={obstacle !== undefined}
        busy={trial.isPending}
      >
        Test as a buyer
      </Button>
    </>
  );

  return (
    <Pane
      {...headingOf(item)}
      summary={summaryOf(item)}
      actions={<IconButton small icon={History} label={`Price history of ${name}`} onClick={onHistory} />}
      footer={plan.isEdited ? <SaveBar formId={planFormId} plan={plan} /> : testBar}
      onClose={onClose}
    >
      {item.schema_changed && <ChangeNotice item={item} plan={plan} />}
      <PlanForm id={planFormId} plan={plan} kind={kind} />
      {draftEffect?.wallet_note && (
        <Notice banner tone="neutral">
          {draftEffect.wallet_note}
        </Notice>
      )}
      {!isHidden && <ReplaySection plan={plan} use={use} />}
      {item.description && (
        <PaneSection title="Description">
          <p className={styles.description}>{item.description}</p>
        </PaneSection>
      )}
      <SampleCall
        formId={sampleFormId}
        item={item}
        fields={view.form}
        quote={(json) =>
          canQuote && <Quote server={server.name} item={{ kind, name }} draft={plan.tried} json={json} />
        }
        onSubmit={buy}
      />
      {(trial.data || trial.error) && <TrialReport mode={server.mode} trial={trial.data} error={trial.error} />}
    </Pane>
  );
}

function headingOf({ kind, name }: ItemView) {
  const { label, namedByUri } = KINDS[kind];
  const title = (
    <h2 className={namedByUri ? styles.uri : styles.name}>
      <WrappedName name={name} />
    </h2>
  );
  return { label, title };
}

function summaryOf(item: ItemView) {
  return (
    <span className={styles.summary}>
      <Summary>{wordsFor(item)}</Summary>
    </span>
  );
}

function wordsFor({ price, summary, paused }: ItemView): string {
  if (paused) return "Paused, so buyers cannot use it.";
  return price.access === "hidden" ? "Hidden from buyers." : summary;
}

function obstacleTo(server: ServerView, item: ItemView): string | undefined {
  if (item.price.access === "hidden") return "Set a price first, or make it free.";
  if (item.paused) return "Mend its price first.";
  return server.state === "stopped" ? "Start the server first." : undefined;
}
