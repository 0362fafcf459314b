import { useState } from "react";
import type { Forwarding, PublicListener } from "../../api/generated";
import { useCommand } from "../../api/hooks";
import { Button } from "../../components/Button";
import { Field, TextInput } from "../../components/Field";
import { Form } from "../../components/Layout";
import { ErrorNotice, Notice } from "../../components/Notice";
import { LAST_PORT, wholeNumberProblem } from "../../components/NumberForm";
import { SaveRow } from "../../components/SaveRow";
import { Setting } from "../../components/Setting";
import { ForwardingChoice } from "./ForwardingChoice";

type Draft = { address: string; port: string; forwarding: Forwarding };

export function PublicAddress({ listener }: { listener: PublicListener | null }) {
  const publish = useCommand("publish_address");
  const unpublish = useCommand("unpublish_address");
  const [draft, setDraft] = useState<Draft>();
  const shown = draft ?? {
    address: listener?.address ?? "",
    port: String(listener?.port ?? ""),
    forwarding: listener?.forwarding ?? "none",
  };
  const { address, port, forwarding } = shown;
  const portProblem = port ? wholeNumberProblem(port, LAST_PORT) : undefined;
  const worthSaving = draft !== undefined || listener?.listening === false;
  const thenFollowEngine = { onSuccess: () => setDraft(undefined) };

  return (
    <Setting
      title="Public address"
      about="The address of your tunnel or reverse proxy. Only servers that you publish answer there."
    >
      <ErrorNotice error={unpublish.error ?? (publish.error ? null : (listener?.problem ?? null))} />
      {listener?.listening && (
        <Notice tone="success">
          Point <code>{listener.address}</code> at <code>127.0.0.1:{listener.port}</code>.
        </Notice>
      )}
      <Form
        onSubmit={() =>
          publish.mutate({ address: address.trim(), port: port ? Number(port) : null, forwarding }, thenFollowEngine)
        }
      >
        <Field label="Address">
          {(control) => (
            <TextInput
              {...control}
              mono
              placeholder="https://mcp.example.com"
              value={address}
              onText={(address) => setDraft({ ...shown, address })}
            />
          )}
        </Field>
        <Field label="Port that it forwards to" problem={portProblem}>
          {(control) => (
            <TextInput
              {...control}
              inputMode="numeric"
              style={{ width: 110 }}
              placeholder="8403"
              value={port}
              onText={(port) => setDraft({ ...shown, port })}
            />
          )}
        </Field>
        <ForwardingChoice value={forwarding} onPick={(forwarding) => setDraft({ ...shown, forwarding })} />
        <SaveRow command={publish} changed={worthSaving && address.trim() !== "" && !portProblem}>
          {listener && (
            <Button busy={unpublish.isPending} onClick={() => unpublish.mutate({}, thenFollowEngine)}>
              Close the public address
            </Button>
          )}
        </SaveRow>
      </Form>
    </Setting>
  );
}
