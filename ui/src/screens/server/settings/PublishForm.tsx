import { useState } from "react";
import type { ServerView } from "../../../api/generated";
import { useCommand } from "../../../api/hooks";
import { Button } from "../../../components/Button";
import { Choice, Question } from "../../../components/Choice";
import { Form, Row } from "../../../components/Layout";
import { isRemote } from "../../../components/launch/useLaunch";
import { ErrorNotice } from "../../../components/Notice";
import { PLACES, type Place } from "./memory";

export type PublishProps = { server: ServerView; onEditCommand: () => void };

export function PublishForm({ server, onEditCommand }: PublishProps) {
  const publish = useCommand("publish_server");
  const isolate = useCommand("server_update");
  const [keepsThings, setKeepsThings] = useState<boolean>();
  const [place, setPlace] = useState<Place>();
  const remembers = keepsThings === false ? "nothing" : place;

  function answer(keeps: boolean, where?: Place) {
    publish.reset();
    isolate.reset();
    setKeepsThings(keeps);
    setPlace(where);
  }

  function submit() {
    isolate.reset();
    if (remembers) publish.mutate({ server: server.name, remembers });
  }

  function isolateAndPublish() {
    isolate.mutate({ server: server.name, source: null, options: { isolation: "per-buyer" } }, { onSuccess: submit });
  }

  function fix() {
    if (publish.error?.code !== "invalid_input" || !place) return undefined;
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
  const isMended = place === "in_files" && server.uses_buyer_dir && publish.error?.code === "invalid_input";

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
      <ErrorNotice error={isolate.error ?? (isMended ? null : publish.error)} actionBelow action={fix()} />
      <Row>
        <Button type="submit" disabled={!remembers} busy={publish.isPending}>
          Publish
        </Button>
      </Row>
    </Form>
  );
}
