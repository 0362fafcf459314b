import type { ServerView } from "../../../api/generated";
import { useCommand, useStatus } from "../../../api/hooks";
import { Button } from "../../../components/Button";
import { Row } from "../../../components/Layout";
import { ErrorNotice, Notice } from "../../../components/Notice";
import { Setting } from "../../../components/Setting";
import { navigate } from "../../../state/route";
import { ANSWERS } from "./memory";
import { PublishForm, type PublishProps } from "./PublishForm";

export function PublishSetting(props: PublishProps) {
  const { server } = props;
  const lacksAddress = useStatus().data?.public === null;
  const openPublish = (
    <Button small onClick={() => navigate({ screen: "publish", server: server.name })}>
      Set an address
    </Button>
  );
  return (
    <Setting
      title="Publish"
      about="Offers it at your public address. In test mode it answers only keys that you issued there."
    >
      {server.published ? <Published server={server} /> : <PublishForm {...props} />}
      {server.published && lacksAddress && (
        <Notice tone="neutral" action={openPublish}>
          Nobody outside this computer can reach it until you set a public address.
        </Notice>
      )}
    </Setting>
  );
}

function Published({ server }: { server: ServerView }) {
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
      {server.remembers && <small>You said that it {ANSWERS[server.remembers]} To answer again, unpublish it.</small>}
      <ErrorNotice error={unpublish.error} />
      <Row>
        <Button busy={unpublish.isPending} onClick={() => unpublish.mutate({ server: server.name })}>
          Unpublish
        </Button>
      </Row>
    </>
  );
}
