import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { recall, store } from "../data/storage.js";
import { Icon } from "./icon.js";

/** The token goes only into a header, so no link and no log can hold it. */
export function TokenForm(): VNode {
  const token = useRef<HTMLInputElement>(null);
  const remember = useRef<HTMLInputElement>(null);

  useLayoutEffect(() => token.current?.focus(), []);

  const submit = (event: Event): void => {
    event.preventDefault();
    store("token", token.current?.value.trim(), remember.current?.checked ? "localStorage" : "sessionStorage");
    location.reload();
  };

  return (
    <form class="card token" onSubmit={submit}>
      <Icon name="lock" />
      <h1>This server needs its token</h1>
      <p class="quiet">
        It is the <code>TILLGREEN_TOKEN</code> that the server was started with.
      </p>
      <input ref={token} type="password" aria-label="Token" placeholder="Token" required pattern="[ -~]+" />
      {recall("token") !== undefined && (
        <p role="alert" class="ink bad">
          The server refused that token.
        </p>
      )}
      <label>
        <input ref={remember} type="checkbox" /> Remember it in this browser
      </label>
      <button type="submit" class="primary">
        Open the dashboard
      </button>
    </form>
  );
}
