import { useServers } from "../../api/hooks";
import { Loaded } from "../../components/Loaded";
import { useOpenServer, useRoute } from "../../state/route";
import { WelcomeScreen } from "../welcome/WelcomeScreen";
import { ServerScreen } from "./ServerScreen";

export function OpenServer() {
  const route = useRoute();
  const server = useOpenServer();
  return (
    <Loaded query={useServers()}>
      {() =>
        // The key starts the screen afresh, so one server's figures never linger under another's name.
        server && route.screen === "servers" ? (
          <ServerScreen key={`${server.id} ${route.visit}`} server={server} spot={route} />
        ) : (
          <WelcomeScreen />
        )
      }
    </Loaded>
  );
}
