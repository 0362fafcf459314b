import type { Ref } from "react";
import type { ConfinementEdit } from "../../../api/generated";
import { useCommand } from "../../../api/hooks";
import { Button } from "../../../components/Button";
import { Form, Row } from "../../../components/Layout";
import { isRemote } from "../../../components/launch/useLaunch";
import { SaveRow } from "../../../components/SaveRow";
import { Setting } from "../../../components/Setting";
import { Switch } from "../../../components/Switch";
import { ConfinementError } from "../confinement/ConfinementError";
import { merged } from "../confinement/edits";
import { ReachFields, StaysOpen } from "../confinement/ReachFields";
import { type ReachDraft, useReachForm } from "../confinement/useReach";

export function ConfinementSetting({ draft, ref }: { draft: ReachDraft; ref: Ref<HTMLElement> }) {
  const form = useReachForm(draft, "settings");
  const update = useCommand("server_update");
  const { server, canConfine, isConfined } = form;
  if (isRemote(server) && server.accepted_confinement === null && !form.reach?.runs_here) return null;
  const isEdited = Object.keys(form.submitted).length > 0;

  function save(confinement: ConfinementEdit) {
    update.mutate({ server: server.name, source: null, options: { confinement } }, { onSuccess: form.reset });
  }

  function retry(more: ConfinementEdit) {
    form.allow(more);
    save(merged(form.submitted, more));
  }

  function discard() {
    form.reset();
    update.reset();
  }

  return (
    <Setting
      title="Confinement"
      about="Keeps the server, and so its buyers, away from your files, your other programs and your network."
      ref={ref}
    >
      <Form onSubmit={() => form.isReady && save(form.submitted)}>
        {canConfine && (
          <Row>
            <Switch label="Confine this server" on={isConfined} onToggle={form.toggleConfined} />
            Confine this server
            {!server.published && !server.confined && <small>Publishing does this too</small>}
          </Row>
        )}
        <ReachFields form={form} />
        {(isConfined || server.published) && <StaysOpen form={form} />}
        {!canConfine && !isConfined && !server.published && <small>{form.reach?.reason}</small>}
        {(canConfine || form.asksConsent) && (
          <SaveRow
            command={update}
            changed={isEdited && form.isReady}
            label={server.state === "stopped" ? "Save" : "Save and restart"}
            failure={<ConfinementError error={update.error} isConfining={isConfined} onRetry={retry} />}
          >
            {isEdited && (
              <Button variant="quiet" onClick={discard}>
                Discard
              </Button>
            )}
          </SaveRow>
        )}
      </Form>
    </Setting>
  );
}
