import type { ServerView } from "../../api/generated";
import { Button } from "../../components/Button";
import { Notice } from "../../components/Notice";
import { openInServer } from "../../state/route";

const list = new Intl.ListFormat("en-GB");

/** Tells the owner that the server has tried to send a secret to buyers. */
export function MaskedNotice({ server }: { server: ServerView }) {
  const secrets = server.masked_secrets.map(({ name, found_in }) => `${name} in ${found_in}`);
  if (secrets.length === 0) return null;
  const openSettings = () => openInServer(server.name, { tab: "settings" });
  return (
    <Notice
      banner
      tone="neutral"
      action={
        <Button small onClick={openSettings}>
          See variables
        </Button>
      }
    >
      <strong>Tollbar masked {list.format(secrets)}.</strong> Buyers got [secret] in its place. If a variable is no
      secret, make it plain.
    </Notice>
  );
}
