import { useState } from "react";
import type { ConfinementEdit, ServerView } from "../../../api/generated";
import { useCommand } from "../../../api/hooks";
import { Button } from "../../../components/Button";
import { Choice, Question } from "../../../components/Choice";
import { Form, Row } from "../../../components/Layout";
import { isRemote } from "../../../components/launch/useLaunch";
import { ConfinementError } from "../confinement/ConfinementError";
import { merged } from "../confinement/edits";
import { ReachFields, StaysOpen } from "../confinement/ReachFields";
import { type ReachDraft, useReachForm } from "../confinement/useReach";
import { PLACES, type Place } from "./memory";

export type PublishProps = {
  server: ServerView;
  draft: ReachDraft;
  /** False where the same screen lists them already. */
  listsGrants: boolean;
  onEditCommand: () => void;
};

export function PublishForm({ server, draft, listsGrants, onEditCommand }: PublishProps) {
  const form = useReachForm(draft, "publish");
  const publish = useCommand("publish_server");
  const isolate = useCommand("server_update");
  const [keepsThings, setKeepsThings] = useState<boolean>();
  const [place, setPlace] = useState<Place>();
  const remembers = keepsThings === false ? "nothing" : place;
  const isAboutMemory = publish.error?.code === "invalid_input" && !publish.error.field;

  function answer(keeps: boolean, where?: Place) {
    publish.reset();
    isolate.reset();
    setKeepsThings(keeps);
    setPlace(where);
  }

  function send(confinement: ConfinementEdit) {
    isolate.reset();
    if (remembers) publish.mutate({ server: server.name, remembers, confinement }, { onSuccess: form.reset });
  }

  function submit() {
    if (form.isReady) send(form.submitted);
  }

  function retry(more: ConfinementEdit) {
    form.allow(more);
    send(merged(form.submitted, more));
  }

  function toggleConfined() {
    publish.reset();
    form.toggleConfined(!form.isConfined);
  }

  function isolateAndPublish() {
    isolate.mutate({ server: server.name, source: null, options: { isolation: "per-buyer" } }, { onSuccess: submit });
  }

  function fix() {
    if (!isAboutMemory || !place) return undefined;
    if (place !== "elsewhere" && server.isolation !== "per-buyer" && !isRemote(server)) {
      return (
        <Button small busy={isolate.isPending} onClick={isolateAndPublish}>
          Give each buyer a process, then publish
        </Button>
      );
    }
    if (server.sample !== null) return undefined;
    return (
      <Button small onClick={onEditCommand}>
        {isRemote(server) ? "Replace the URL with a command" : "Edit the command"}
      </Button>
    );
  }

  // Once the command names a buyer's folder, a refusal that asked for one no longer holds.
  const isMended = place === "in_files" && server.uses_buyer_dir && isAboutMemory;
  // Going without confinement is offered only once the server has failed to start with it.
  const offersChoice = form.canConfine && (!form.isConfined || publish.error?.code === "launch_failed");

  return (
    <Form onSubmit={submit}>
      <Question text="Does this server remember anything between calls?">
        <Choice
          group="remembers"
          title="No, every call stands alone"
          checked={keepsThings === false}
          onPick={() => answer(false)}
        >
          Like a search or a conversion: nothing that one buyer sends can show up for another.
        </Choice>
        <Choice
          group="remembers"
          title="Yes, or I am not sure"
          checked={keepsThings === true}
          onPick={() => answer(true)}
        >
          It keeps notes, files, a login or an open browser that a later call could see.
        </Choice>
      </Question>
      {keepsThings && (
        <Question text="Where does it keep what it remembers?">
          {PLACES.map(({ value, title, about }) => (
            <Choice
              key={value}
              group="place"
              title={title}
              checked={value === place}
              onPick={() => answer(true, value)}
            >
              {about}
            </Choice>
          ))}
        </Question>
      )}
      {listsGrants && <ReachFields form={form} />}
      <StaysOpen form={form} />
      <ConfinementError
        error={isolate.error ?? (isMended ? null : publish.error)}
        isConfining={form.canConfine && form.isConfined}
        onRetry={retry}
        actionBelow
        action={fix()}
      />
      <Row>
        <Button type="submit" disabled={!remembers || !form.isReady} busy={publish.isPending}>
          Publish
        </Button>
        {offersChoice && (
          <Button variant="quiet" onClick={toggleConfined}>
            {form.isConfined ? "Leave it unconfined…" : "Confine it"}
          </Button>
        )}
      </Row>
    </Form>
  );
}
