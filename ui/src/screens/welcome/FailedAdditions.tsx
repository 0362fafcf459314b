import { Button } from "../../components/Button";
import { Row } from "../../components/Layout";
import { ErrorNotice } from "../../components/Notice";
import { type Addition, addServer, forgetAddition, useAdditions } from "../../state/additions";
import { navigate } from "../../state/route";

/** Servers that failed to start after the owner had left the form. */
export function FailedAdditions() {
  return useAdditions().map((addition) => <FailedAddition key={addition.input.name} {...addition} />);
}

function FailedAddition({ input, draft, error }: Addition) {
  if (!error) return null;
  // Another failure comes back to this banner.
  const tryAgain = () => addServer({ input, draft }).catch(() => undefined);
  const actions = (
    <Row>
      <Button small onClick={tryAgain}>
        Try again
      </Button>
      {draft && (
        <Button small onClick={() => navigate({ screen: "add-server", failed: { input, draft } })}>
          Edit
        </Button>
      )}
      <Button small onClick={() => forgetAddition(input.name)}>
        Dismiss
      </Button>
    </Row>
  );
  const message = `${input.name} was not added. ${error.message}`;
  return <ErrorNotice banner actionBelow error={{ ...error, message }} action={actions} />;
}
