import { useState } from "react";
import type { ServerView } from "../../../api/generated";
import { useCommand, useStatus } from "../../../api/hooks";
import { Button } from "../../../components/Button";
import { Choice } from "../../../components/Choice";
import { Form, Row } from "../../../components/Layout";
import { ErrorNotice, Notice } from "../../../components/Notice";
import { SaveRow } from "../../../components/SaveRow";
import { Setting } from "../../../components/Setting";
import { navigate } from "../../../state/route";

type Props = { server: ServerView };

export function PublishSetting({ server }: Props) {
  const lacksAddress = useStatus().data?.public === null;
  const openSettings = (
    <Button small onClick={() => navigate({ screen: "settings" })}>
      Set an address
    </Button>
  );
  return (
    <Setting
      title="Publish"
      about="Offers it at your public address. In test mode it answers only keys that you issued there."
    >
      {server.published ? <Published server={server} /> : <Unpublished server={server} />}
      {server.published && lacksAddress && (
        <Notice tone="neutral" action={openSettings}>
          Nobody outside this computer can reach it until you set a public address.
        </Notice>
      )}
    </Setting>
  );
}

function Published({ server }: Props) {
  const unpublish = useCommand("unpublish_server");
  return (
    <>
      <p>
        Published
        {server.public_url && (
          <>
            {" "}
            at <code>{server.public_url}</code>
          </>
        )}
      </p>
      <ErrorNotice error={unpublish.error} />
      <Row>
        <Button busy={unpublish.isPending} onClick={() => unpublish.mutate({ server: server.name })}>
          Unpublish
        </Button>
      </Row>
    </>
  );
}

function Unpublished({ server }: Props) {
  const publish = useCommand("publish_server");
  const [remembers, setRemembers] = useState<boolean>();
  return (
    <Form
      aria-label="Publish"
      onSubmit={() =>
        remembers !== undefined &&
        publish.mutate({ server: server.name, remembers: remembers ? "in_files" : "nothing" })
      }
    >
      <p>Does {server.name} remember anything between calls?</p>
      <Choice
        group="remembers"
        title="No, every call stands alone"
        checked={remembers === false}
        onPick={() => setRemembers(false)}
      >
        Like a search or a conversion: nothing that one buyer sends can show up for another.
      </Choice>
      <Choice
        group="remembers"
        title="Yes, or I am not sure"
        checked={remembers === true}
        onPick={() => setRemembers(true)}
      >
        It keeps notes, files, a login or an open browser that a later call could see.
      </Choice>
      <SaveRow command={publish} changed={remembers !== undefined} label="Publish" />
    </Form>
  );
}
